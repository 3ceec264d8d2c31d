/** The start page's library. */

import { grouped } from "../../scene/format";
import type { Example, ModelItem } from "../../source/api-types";
import { translated } from "../common/preferences";

export const versionedName = ({ name, version, versions }: ModelItem): string =>
  version > 1 || versions > 1 ? `${name} v${version}` : name;

const EXAMPLES: Record<string, Partial<Example>> = {
  "example-llm.onnx": {
    title: "语言模型",
    description: "Llama 风格的微型解码器，带 RoPE 和 KV 缓存。权重是随机的。",
  },
  "example-llm-int8.onnx": {
    title: "int8 量化前后",
    format: "对比",
    description: "该模型与它的量化副本。大部分误差来自同一个算子。",
  },
  "example-llm-8b.json": { title: "80 亿参数", description: "仅凭配置得到的全尺寸语言模型。内存放得下吗？" },
  "example-u-net.onnx": { description: "带跳跃连接的编码器和解码器，画成 U 形。不含权重。" },
  "example-residual-cnn.onnx": {
    title: "残差卷积网络",
    description: "16 个残差块完全是从连线中还原出来的。不含权重。",
  },
  "example-rnn-loop.pbtxt": {
    title: "循环网络",
    description: "while 循环中的 GRU 单元，带有回边和控制边。未经训练。",
  },
};
const STATUSES: Record<number, string> = {
  401: "需要登录",
  403: "无权访问",
  404: "未找到页面",
  429: "请求过多",
  503: "服务暂不可用",
};

export const libraryWords = translated(
  {
    library: "Library",
    empty: "Models that you open are kept here.",
    emptyEditor: "No models yet. Drop one above.",
    emptyTeam: "No models yet. Drop one above, or ask a project’s admin to add you to it.",
    emptyProject: "This project has no models yet.",
    emptyTrash: "The trash is empty.",
    noMatch: "No model matches.",
    search: "Search the library",
    found: (count: number) => `${grouped(count)} ${count === 1 ? "model" : "models"}`,
    columns: { name: "Name", ops: "Operators", size: "Size", created: "Added", trashed: "Deleted" },
    format: "Format",
    by: (name: string) => `by ${name}`,
    pages: "Pages",
    range: (from: number, to: number, total: number) =>
      `${grouped(from)}–${grouped(to)} of ${grouped(total)}`,
    first: "First",
    previous: "Previous",
    next: "Next",
    last: "Last",
    projectsAndTags: "Projects and tags",
    projects: "Projects",
    tags: "Tags",
    newProject: "New project",
    deleteProject: "Delete the project",
    confirmDeleteProject: (name: string) => `Delete ${name}? It must hold no models, not even in its trash.`,
    into: (project: string) => `It goes into the project “${project}”.`,
    intoOwn: "It goes into your own project. To put it in another, open that one first.",
    notInto: (project: string) =>
      `It goes into your own project. Viewers cannot upload to ${project}; ask its admin for the editor role.`,
    example: (example: Example) => example,
    refused: (_status: number, english: string) => english,
    inTrash: "In the trash",
    restoreToOpen: "This model is in the trash. Restore it to open it.",
    outsider: (name: string) =>
      `You are signed in as ${name}, and see only your own projects. If a colleague sent you this link, ask to be added to theirs.`,
    versionCount: (count: number) => `${grouped(count)} versions`,
    withVersions: (name: string, count: number) => `${name} (${grouped(count)} versions)`,
    versionsOf: (count: number, name: string) => `${grouped(count)} versions of ${name}`,
    download: "Download the original",
    newVersion: "Upload a new version",
    tickAnother: "tick another model",
    trash: "Trash",
    moveToTrash: "Move to the trash",
    trashVersion: "Move this version to the trash",
    trashed: (name: string) => `${name} is in the trash.`,
    keptFor: (days: number) =>
      `Models are deleted for good after ${days} ${days === 1 ? "day" : "days"} here.`,
    undo: "Undo",
    restore: "Restore",
    restoreNamed: (name: string) => `Restore ${name}`,
    purge: "Delete for good",
    purgeNamed: (name: string) => `Delete ${name} for good`,
    confirmPurge: (name: string) =>
      `Delete ${name}, with its comments and saved views? This cannot be undone.`,
  },
  {
    library: "模型库",
    empty: "打开过的模型会保存在这里。",
    emptyEditor: "还没有模型。可以把模型拖到上方。",
    emptyTeam: "还没有模型。可以把模型拖到上方，或请项目管理员将你加入项目。",
    emptyProject: "此项目还没有模型。",
    emptyTrash: "回收站是空的。",
    noMatch: "没有匹配的模型。",
    search: "搜索模型库",
    found: (count) => `${grouped(count)} 个模型`,
    columns: { name: "名称", ops: "算子数", size: "大小", created: "添加时间", trashed: "删除时间" },
    format: "格式",
    by: (name) => `由 ${name} 上传`,
    pages: "分页",
    range: (from, to, total) => `第 ${grouped(from)}–${grouped(to)} 个，共 ${grouped(total)} 个`,
    first: "首页",
    previous: "上一页",
    next: "下一页",
    last: "末页",
    projectsAndTags: "项目和标签",
    projects: "项目",
    tags: "标签",
    newProject: "新建项目",
    deleteProject: "删除项目",
    confirmDeleteProject: (name) => `要删除 ${name} 吗？项目及其回收站中都不能留有模型。`,
    into: (project) => `模型将存入项目“${project}”。`,
    intoOwn: "模型将存入你的个人项目。要存入其他项目，请先打开该项目。",
    notInto: (project) =>
      `查看者不能上传到 ${project}，请向其管理员申请编辑者角色。拖到这里的模型将存入你的个人项目。`,
    example: (example) => ({ ...example, ...EXAMPLES[example.id] }),
    refused: (status) => STATUSES[status] ?? `无法打开此页面（${status}）`,
    inTrash: "在回收站中",
    restoreToOpen: "此模型在回收站中，恢复后即可打开。",
    outsider: (name) =>
      `你以 ${name} 的身份登录，只能看到自己所在的项目。如果链接是同事发来的，请对方把你加入其项目。`,
    versionCount: (count) => `${grouped(count)} 个版本`,
    withVersions: (name, count) => `${name}（${grouped(count)} 个版本）`,
    versionsOf: (count, name) => `${name} 的 ${grouped(count)} 个版本`,
    download: "下载原始文件",
    newVersion: "上传新版本",
    tickAnother: "再勾选一个模型",
    trash: "回收站",
    moveToTrash: "移到回收站",
    trashVersion: "将此版本移到回收站",
    trashed: (name) => `${name} 已移到回收站。`,
    keptFor: (days) => `模型在回收站中保留 ${days} 天，之后将被永久删除。`,
    undo: "撤销",
    restore: "恢复",
    restoreNamed: (name) => `恢复 ${name}`,
    purge: "永久删除",
    purgeNamed: (name) => `永久删除 ${name}`,
    confirmPurge: (name) => `要删除 ${name} 及其评论和已保存的视图吗？此操作无法撤销。`,
  },
);

/** In the trash, a row stands for all the versions that went there at once. */
export const rowName = (model: ModelItem): string =>
  model.trashed_versions > 1
    ? libraryWords.value.withVersions(model.name, model.trashed_versions)
    : versionedName(model);
