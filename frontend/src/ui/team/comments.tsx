/** Comments: those of the selection in the panel, and all of them in a drawer. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Comment, Link } from "../../source/api-types";
import { deleteComment } from "../../source/notes";
import { mayEdit, visitor } from "../../source/visitor";
import { Avatar } from "../common/avatar";
import { Alert } from "../common/chrome";
import { FormDialog } from "../common/form";
import { IconButton } from "../common/icon";
import { words } from "../common/preferences";
import { When } from "../common/when";
import { labelOf } from "../panel/describe";
import { NodeLink, Section } from "../panel/parts";
import { teamWords } from "../text/team";
import { model, selectedNode } from "../viewer/state";
import { Composer, draftOf } from "./composer";
import { commentsFailure, refreshComments } from "./follow";
import { commentingOn, comments, showComments } from "./state";

/** Inside a scope; the drawer has the rest. */
const MOST_THREADS = 5;

function Entry({ comment }: { comment: Comment }): JSX.Element {
  const text = teamWords.value;
  const { id, author, created, deletable } = comment;
  const doomed = useSignal(false);
  const ask = (value: boolean) => (): void => {
    doomed.value = value;
  };
  return (
    <li class="comment">
      <div>
        {author && <Avatar name={author} />}
        {author && <strong>{author}</strong>}
        <span class="muted spacer">
          <When at={created} />
        </span>
        {deletable && <IconButton icon="trash" label={text.deleteComment} onClick={ask(true)} />}
      </div>
      <p class="description" dir="auto">
        {comment.text}
      </p>
      {doomed.value && (
        <FormDialog
          danger
          title={text.deleteComment}
          action={text.delete}
          onSubmit={() => deleteComment(model.id, id).then(refreshComments)}
          onClose={ask(false)}
        >
          <p>{text.confirmDelete}</p>
        </FormDialog>
      )}
    </li>
  );
}

function Entries({ thread }: { thread: Comment[] }): JSX.Element {
  return (
    <ul>
      {thread.map((comment) => (
        <Entry key={comment.id} comment={comment} />
      ))}
    </ul>
  );
}

const threadOf = ({ id, on, lost }: Comment): string => (lost ? id : on.id);

function Lost({ on }: { on: Link }): JSX.Element {
  const [text, label] = [teamWords.value, labelOf(on, words.value).filter(Boolean).join(" ")];
  return (
    <p class="muted">
      <span class="tag alarm">{text.lost}</span> {text.wasOn(label)}
    </p>
  );
}

/** By node, the one last commented on first. */
function threadsOf(list: Comment[]): Comment[][] {
  const threads = new Map<string, Comment[]>();
  for (const comment of list) {
    const thread = threads.get(threadOf(comment)) ?? [];
    threads.delete(threadOf(comment));
    threads.set(threadOf(comment), [...thread, comment]);
  }
  return [...threads.values()].reverse();
}

function Threads({ threads }: { threads: Comment[][] }): JSX.Element {
  return (
    <ul class="threads">
      {threads.map((thread) => (
        <li key={threadOf(thread[0])} aria-current={thread[0].on.id === selectedNode.value?.id}>
          {thread[0].lost ? <Lost on={thread[0].on} /> : <NodeLink link={thread[0].on} />}
          <Entries thread={thread} />
        </li>
      ))}
    </ul>
  );
}

const setDrawer = (open: boolean) => (): void => {
  showComments.value = open;
};

export function NodeComments({ box }: { box: Link }): JSX.Element {
  const { id } = box;
  const text = teamWords.value;
  const own = comments.value.filter(({ on }) => on.id === id);
  const inside = threadsOf(comments.value.filter(({ within }) => within.includes(id)));
  // Once it has held text, the field stays: emptying it must not take it away from under the cursor.
  const drafted = useRef(false);
  drafted.current ||= !!draftOf(id);
  const writes =
    mayEdit(visitor.role) && (own.length > 0 || drafted.current || commentingOn.value?.id === id);
  useEffect(
    () => () => {
      if (commentingOn.value?.id === id) commentingOn.value = null;
    },
    [],
  );
  return (
    <>
      {(own.length > 0 || writes) && (
        <Section title={text.comments}>
          <Entries thread={own} />
          {writes && <Composer on={box} />}
          {commentsFailure.value && <p class="failed">{commentsFailure.value}</p>}
        </Section>
      )}
      {inside.length > 0 && (
        <Section title={text.inside}>
          <Threads threads={inside.slice(0, MOST_THREADS)} />
          {inside.length > MOST_THREADS && (
            <button type="button" class="link" onClick={setDrawer(true)}>
              {words.value.scene.more(inside.length - MOST_THREADS)}
            </button>
          )}
        </Section>
      )}
    </>
  );
}

export function CommentsDrawer(): JSX.Element {
  const text = teamWords.value;
  return (
    <aside class="drawer narrow" aria-label={text.comments}>
      <div class="drawer-head">
        <h2 class="spacer">{text.comments}</h2>
        <IconButton icon="close" label={words.value.common.close} onClick={setDrawer(false)} />
      </div>
      {commentsFailure.value && <Alert text={commentsFailure.value} />}
      <div class="drawer-body">
        <Threads threads={threadsOf(comments.value)} />
        {!comments.value.length && !commentsFailure.value && (
          <p class="muted">{mayEdit(visitor.role) ? text.howToComment : text.noComments}</p>
        )}
      </div>
    </aside>
  );
}
