/** The files of a drop, a paste or a choice, with folders walked. */

import type { NamedFile } from "../../source/library";

export const nameOf = (files: NamedFile[]): string => files[0].name.split("/")[0];

/** Then asking what the graph needs takes longer than sending everything. */
export const isSmall = (files: NamedFile[]): boolean =>
  files.reduce((sum, { data }) => sum + data.size, 0) < 2 ** 21;

export const chosenFiles = (files: FileList | null): NamedFile[] =>
  [...(files ?? [])].map((file) => ({ name: file.webkitRelativePath || file.name, data: file }));

/** Opens the browser's dialog, for files or for a folder. */
export function askForFiles(webkitdirectory: boolean, take: (files: NamedFile[]) => unknown): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory,
  });
  input.addEventListener("change", () => take(chosenFiles(input.files)));
  input.click();
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  for (;;) {
    // A reader hands over only some of the entries at a time.
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (!some.length) return children;
    children.push(...some);
  }
}

export async function droppedFiles(transfer: DataTransfer): Promise<NamedFile[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return chosenFiles(transfer.files);
  const files: NamedFile[] = [];
  for (const entry of entries) {
    if (entry.isDirectory) {
      entries.push(...(await childrenOf(entry as FileSystemDirectoryEntry)));
    } else {
      const data = await new Promise<File>((resolve, reject) =>
        (entry as FileSystemFileEntry).file(resolve, reject),
      );
      files.push({ name: entry.fullPath.slice(1), data });
    }
  }
  return files;
}
