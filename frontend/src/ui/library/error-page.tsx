/** In place of a page that the server refused: why, in the reader's language, and what can be done. */

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Problem } from "../../source/api-types";
import { restoreModel } from "../../source/catalogue";
import { errorOf, urlOf } from "../../source/http";
import { visitor } from "../../source/visitor";
import { TopBar } from "../account/top-bar";
import { Failure } from "../common/form";
import { errorText, words } from "../common/preferences";
import { useTask } from "../common/requests";
import { libraryWords } from "../text/library";

const { problem: described = "{}", restorable, outsider } = document.body.dataset;
const problem: Problem = JSON.parse(described);

export function ErrorPage(): JSX.Element {
  const text = libraryWords.value;
  const { error, run } = useTask();
  const title = problem.code === "in-trash" ? text.inTrash : text.refused(problem.status, problem.title);
  useEffect(() => {
    document.title = `${title} · Opscope`;
  }, [title]);
  const restore = (id: string) => () => run(() => restoreModel(id).then(() => location.reload()));
  return (
    <>
      <TopBar onError={(cause) => run(() => Promise.reject(cause))} />
      <main class="entrance card">
        <img src={urlOf("/static/favicon.svg")} alt="" width={40} height={40} />
        <h1>{title}</h1>
        <p role="alert">{restorable ? text.restoreToOpen : errorText(errorOf(problem.status, problem))}</p>
        {outsider !== undefined && <p class="muted">{text.outsider(visitor.name ?? "")}</p>}
        {restorable && (
          <div class="form-foot">
            <button type="button" class="primary" onClick={restore(restorable)}>
              {text.restore}
            </button>
          </div>
        )}
        {error && <Failure text={error} />}
        <p>
          <a href={urlOf("/models")}>{words.value.common.allModels}</a>
        </p>
      </main>
    </>
  );
}
