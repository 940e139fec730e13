/** A file, and its path under what was dropped. */
export type Dropped = [string, File];

async function filesUnder(entry: FileSystemEntry): Promise<Dropped[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Dropped[] = [];
  for (;;) {
    const children = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (children.length === 0) return found;
    for (const child of children) found.push(...(await filesUnder(child)));
  }
}

/** Folders are taken with all that is in them. */
export async function droppedFiles(transfer: DataTransfer): Promise<Dropped[]> {
  const found = [...transfer.items].map((item): Promise<Dropped[]> | Dropped[] => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    if (entry) return filesUnder(entry);
    return file ? [[file.name, file]] : [];
  });
  return (await Promise.all(found)).flat();
}

export async function isSubmitFile([path, file]: Dropped): Promise<boolean> {
  if (path.includes("/") || file.size > 4 << 20) return false;
  if (/\.(sub|submit|condor|jdl)$/i.test(path)) return true;
  const text = await file.text();
  return /^\s*executable\s*=/im.test(text) && /^\s*queue\b/im.test(text) && !text.startsWith("#!");
}
