/** Serves a folder of models and asks for every scope in them, as the page would. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ModelItem, ModelList, Overview, ScopeView } from "../../../frontend/src/source/api-types";

const START_ATTEMPTS = 300;

export interface Model {
  name: string;
  /** Empty if the file was refused. */
  scopes: ScopeView[];
}

async function ask<T>(url: string, body?: object): Promise<T> {
  const post = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(url, body && post);
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return (await response.json()) as T;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

async function listed(origin: string): Promise<ModelItem[]> {
  const items: ModelItem[] = [];
  for (;;) {
    const page = await ask<ModelList>(`${origin}/api/v1/models?limit=100&offset=${items.length}`);
    items.push(...page.items);
    if (items.length >= page.total) return items;
  }
}

/** With the noise hidden that the page hides at first, and then with nothing hidden. */
export async function scopesOf(origin: string, model: string): Promise<ScopeView[]> {
  const base = `${origin}/api/page/models/${model}`;
  const scopes: ScopeView[][] = [];
  for (const query of ["", "?hide="]) {
    const { graphs } = await ask<Overview>(`${base}/overview${query}`);
    scopes.push(await ask(`${base}/scopes${query}`, { ids: graphs.map(({ id }) => id), deep: true }));
  }
  return scopes.flat();
}

export async function readModels(opscope: string, path: string): Promise<Model[]> {
  const data = await mkdtemp(join(tmpdir(), "opscope-crossings-"));
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const server = spawn(opscope, ["serve", path, "--port", `${port}`, "--data-dir", data, "--no-browser"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(server, "spawn");
  const ended = once(server, "exit");
  try {
    let items: ModelItem[] = [];
    for (let attempt = 0; !items.length; attempt++) {
      if (attempt === START_ATTEMPTS || server.exitCode !== null) throw new Error(`No models in ${path}.`);
      await sleep(200);
      items = await listed(origin).catch(() => []);
    }
    const models: Model[] = [];
    for (const { id, name } of items.toSorted((a, b) => a.name.localeCompare(b.name))) {
      const scopes = await scopesOf(origin, id).catch((cause: Error) => {
        console.error(`Skipped ${name}: ${cause.message}`);
        return [];
      });
      models.push({ name, scopes });
    }
    return models;
  } finally {
    server.kill();
    await ended;
    await rm(data, { recursive: true });
  }
}
