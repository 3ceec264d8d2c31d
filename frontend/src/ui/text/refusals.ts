/** The server's refusals in Chinese, by their `code`. In English, the page shows the server's own words. */

import type { ApiError } from "../../source/http";

const ROLES: Record<string, string> = { viewer: "查看者", editor: "编辑者", admin: "管理员" };
const FIELDS: Record<string, string> = {
  name: "名称",
  description: "描述",
  tags: "标签",
  project: "项目",
  text: "评论",
  query: "视图地址",
  comments: "评论",
  saved_views: "已保存的视图",
  tokens: "API 令牌",
};

const named = (field: string): string => FIELDS[field] ?? `“${field}”`;

const REFUSALS: Record<string, (values: Record<string, string>) => string> = {
  "no-page": () => "此地址没有任何内容。",
  "run-off": () => "此服务器不运行模型。运维人员可用 --allow-run 开启。",
  "no-model": () => "没有这个模型。它可能已被删除，或者文件已被移走。",
  "no-project": () => "没有这个项目。",
  "no-upload": () => "没有这次上传。它已被删除，或者超过一天未完成。",
  "other-files": () => "这些不是之前正在发送的文件，或者它们已经改变。",
  "changed-on-the-way": () => "文件在发送过程中发生了改变，因此没有保存。请重新上传。",
  "upload-lost": () => "服务器丢失了已收到的部分，因此模型没有保存。请重新上传。",
  "pieces-gone": () => "服务器没有之前发送的部分。请重新上传。",
  "upload-offset": () => "此上传的进度已被另一个请求改变。请重试。",
  "weights-arriving": ({ name }) => `${name} 的权重仍在传往服务器。`,
  "weights-withheld": ({ name }) => `${name} 只保存了计算图，权重留在所有者的电脑上。`,
  "no-note": () => "此模型没有这条内容，它可能已被删除。",
  "no-member": () => "项目中没有这名成员，对方可能已被移除。",
  "no-account": ({ name }) =>
    `没有名为 ${name} 的账户。请检查拼写，或请服务器管理员添加。使用单点登录的账户在本人首次登录后才会出现。`,
  "hub-off": () => "此服务器未开放按 ID 打开模型。运维人员可用 --hub 开启。",
  "hub-gated": ({ id }) =>
    `${id} 需要授权。请在模型页面申请访问权限，并在 HF_TOKEN 中提供令牌；团队服务器只打开公开模型，请用自己的令牌运行 opscope push。`,
  "hub-missing": ({ id }) => `找不到 ${id}。请检查模型名、版本和文件名；私有模型需要有权访问的令牌。`,
  "hub-offline": ({ id }) => `无法获取 ${id}：模型中心没有响应，或处于离线模式。请检查网络和 HF_ENDPOINT。`,
  disabled: () => "此账户已停用。请联系管理员重新启用。",
  "sign-on-expired": () => "此次登录已过期，或是在其他浏览器或标签页中发起的。请重新登录。",
  "nobody-new": () =>
    "此服务器暂不通过单点登录接纳新用户。请让运维人员在 OPSCOPE_OIDC_DOMAINS 中指定谁可以进入。",
  "personal-account": () => "这是个人 Google 账户，此服务器不予接纳。请使用工作账户登录。",
  "unverified-address": () => "身份提供方尚未验证你的邮箱，此服务器不予接纳。请联系管理员。",
  "other-domain": () => "此服务器只接纳自己域名下的邮箱。请使用工作账户登录。",
  "setup-lapsed": () => "初始化链接有误或已过期。请重启服务器以获得新链接。",
  "share-lapsed": () => "分享链接已过期或已被撤销。请索取新的链接。",
  "wrong-password": () => "当前密码不正确。",
  "password-length": ({ least, most }) => `密码须有 ${least} 到 ${most} 个字符。`,
  "odd-user-name": () => "用户名最多 64 个字符，只能含 ASCII 字母、数字和 . _ @ + -，且以字母或数字开头。",
  "odd-label": ({ most }) => `令牌的用途须有 1 到 ${most} 个可打印字符。`,
  "user-name-taken": ({ name }) => `已有名为 ${name} 的账户。请换一个名称。`,
  "only-administrator": ({ name }) => `${name} 是唯一的服务器管理员。请先指定另一名。`,
  "file-changed": () => "此页面打开之后，文件已经改变。请复制你写的内容，然后重新加载页面。",
  "in-trash": () => "此模型在回收站中。所在项目的编辑者可以恢复它。",
  "in-place": ({ name }) => `${name} 是就地读取的文件，Opscope 只修改或删除上传的模型。`,
  outdated: () => "模型库已被更新的 Opscope 升级，此服务器无法再修改它。请重试，或请运维人员升级此服务器。",
  changed: ({ field }) => `其他人刚刚修改了${named(field)}，因此没有保存。请先查看对方的修改。`,
  restored: ({ name }) => `${name} 已被从回收站恢复，因此没有删除。它已回到模型库中。`,
  "versions-changed": () => "其他人刚刚改动了此模型的版本，因此没有删除。请重新查看后再试。",
  "model-name-taken": ({ name }) =>
    `项目中已有名为 ${name} 的模型（可能在回收站中）。请换一个名称，或将两者合并。`,
  "project-name-taken": ({ name }) => `已有项目名为 ${name}（你可能看不到它）。请换一个名称。`,
  "project-not-empty": ({ name }) =>
    `${name} 中还有模型（可能在回收站中）。请先把它们移到其他项目，或永久删除。`,
  "default-project": ({ name }) => `${name} 是默认项目，不能删除，但可以重命名。`,
  "role-too-low": ({ needed, role }) =>
    `此操作需要项目的${ROLES[needed]}角色，而你是${ROLES[role]}。请联系该项目的管理员。`,
  "not-uploader": ({ version }) =>
    `只有版本 ${version} 的上传者或项目管理员才能移动或永久删除它。请联系他们。`,
  "not-author": () => "只有作者或项目管理员才能删除它。请联系他们。",
  "only-admin": ({ name }) => `${name} 是此项目唯一的管理员。请先指定另一名管理员。`,
  "already-member": ({ name, role }) =>
    `${name} 已经是成员，角色为${ROLES[role]}。要更改角色，请在列表中选择。`,
  "member-removed": ({ name }) => `${name} 刚刚已被移出项目。如有需要，请重新添加。`,
  "role-changed": ({ name, role }) =>
    `其他人刚刚把 ${name} 设为${ROLES[role]}，因此没有更改。如有需要，请重试。`,
  "too-long": ({ field, most }) => `${named(field)}最多 ${most} 个字符，请缩短。`,
  "too-many": ({ field, most }) => `${named(field)}最多 ${most} 个，请删去一些。`,
  blank: ({ field }) => `${named(field)}不能为空，请填写。`,
  "not-one-line": ({ field }) => `${named(field)}只能有一行，且不能含制表符。`,
  unprintable: ({ field }) => `${named(field)}含有控制字符或无效的 Unicode。请删除它们，或重新输入。`,
};

/** Said before the server's own words, which name a limit or are for its operator. */
const BY_STATUS: Record<number, string> = {
  401: "请先登录，或索取新的分享链接。",
  403: "你无权执行此操作。",
  413: "内容超过了服务器的上限。",
  429: "请求过多，请稍后再试。",
  500: "服务器出错了，请联系运维人员。",
  503: "服务暂不可用，请稍后再试。",
  507: "服务器的存储空间已满。请删除一些模型，或联系运维人员。",
};

export const inChinese = ({ status, code, values, message }: ApiError): string =>
  REFUSALS[code ?? ""]?.(values) ?? `${BY_STATUS[status] ?? ""}${message}`;
