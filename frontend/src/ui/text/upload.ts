/** Sending a model's graph ahead of its weights. */

import { translated } from "../common/preferences";

export const uploadWords = translated(
  {
    graphOnly: "Store the graph without its weights",
    graphOnlyHint:
      "The weights stay where they are. Tensors of up to 4 KB and the first 8 KB of each file travel with the graph.",
    graphTooLarge: "The graph alone is too large to be sent without its weights, so nothing was stored.",
    tags: { arriving: "Not stored yet", withheld: "Graph only" },
    why: {
      arriving: "The weights are still on their way to the server.",
      withheld: "Only the graph is stored. The weights were kept on their owner’s computer.",
    },
    sending: (sent: string, size: string) => `Sending the weights: ${sent} of ${size}. Keep this page open.`,
    checking: "Checking the model against this graph…",
    cutOff: "The connection is lost. Trying again…",
    arrived: (sent: string, size: string) => `Not stored yet: ${sent} of ${size} have arrived.`,
    resume: "Choose the file to go on",
    resumeFolder: "Choose the folder",
    stop: "Stop",
    stored: "The model is stored.",
    redrawn: "The model is stored, but the whole file gives another graph than this one.",
    reload: "Show it",
    unreadable: "The file has changed or moved since it was chosen, so it was not stored. Choose it again.",
    leave: "The weights are still being sent. Leave this page, and stop sending them?",
  },
  {
    graphOnly: "只保存计算图，不保存权重",
    graphOnlyHint: "权重留在原处。不超过 4 KB 的张量和每个文件的前 8 KB 会随图发送。",
    graphTooLarge: "计算图本身过大，无法脱离权重单独发送，因此没有保存。",
    tags: { arriving: "尚未保存", withheld: "仅计算图" },
    why: {
      arriving: "权重仍在传往服务器。",
      withheld: "只保存了计算图，权重留在所有者的电脑上。",
    },
    sending: (sent, size) => `正在发送权重：${sent} / ${size}。请勿关闭此页面。`,
    checking: "正在核对模型与此图…",
    cutOff: "连接已中断，正在重试…",
    arrived: (sent, size) => `尚未保存：已收到 ${sent} / ${size}。`,
    resume: "选择文件以继续",
    resumeFolder: "选择文件夹",
    stop: "停止",
    stored: "模型已保存。",
    redrawn: "模型已保存，但完整文件得到的图与当前的图不同。",
    reload: "查看",
    unreadable: "文件在选择之后已改变或被移走，因此没有保存。请重新选择。",
    leave: "权重仍在发送。要离开此页面并停止发送吗？",
  },
);
