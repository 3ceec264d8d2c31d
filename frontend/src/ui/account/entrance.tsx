/** The pages for someone who is not signed in. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { redeemShare, setUp, signIn } from "../../source/access";
import type { Me } from "../../source/api-types";
import { ApiError, urlOf } from "../../source/http";
import { Alert } from "../common/chrome";
import { type Entered, Field, Form } from "../common/form";
import { errorText, words } from "../common/preferences";
import { accountWords } from "../text/account";
import { formWords } from "../text/forms";
import { confirmedPassword, NewPassword, RepeatedPassword } from "./password";

function Entrance({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const page = useRef<HTMLElement>(null);
  useLayoutEffect(() => page.current?.querySelector("input")?.focus(), []);
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <main ref={page} class="entrance card">
      <img src={urlOf("/static/favicon.svg")} alt="" width={40} height={40} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

function UserName(): JSX.Element {
  return <Field label={formWords.value.userName} name="name" autocomplete="username" required />;
}

export function SignIn({ me }: { me: Me }): JSX.Element {
  const text = accountWords.value;
  const next = document.body.dataset.next || urlOf("/models");
  const enter = async (entered: Entered): Promise<void> => {
    try {
      await signIn({ name: entered("name").trim(), password: entered("password") });
    } catch (cause) {
      if (!(cause instanceof ApiError) || cause.code === "disabled") throw cause;
      throw cause.status === 401 ? text.wrong : cause.status === 429 ? text.tooMany : cause;
    }
    location.replace(next + location.hash);
  };
  if (me.needs_setup)
    return (
      <Entrance title={text.setupTitle}>
        <p class="muted">{text.needsSetup}</p>
      </Entrance>
    );
  return (
    <Entrance title={text.signInTitle}>
      {"lapsed" in document.body.dataset && <p class="muted">{text.linkLapsed}</p>}
      {me.sso && (
        <>
          <a class="button" href={urlOf(`/sign-in/sso?next=${encodeURIComponent(next)}`)}>
            {text.withSso}
          </a>
          <p class="or muted">{text.or}</p>
        </>
      )}
      <Form action={words.value.common.signIn} onSubmit={enter}>
        <UserName />
        <Field
          label={text.password}
          name="password"
          type="password"
          autocomplete="current-password"
          required
        />
      </Form>
    </Entrance>
  );
}

/** A share link's secret lies after the #, where no log sees it, so the page hands it over. */
export function OpenShare(): JSX.Element | null {
  const failure = useSignal<unknown>(null);
  useEffect(() => {
    const open = (): Promise<void> =>
      redeemShare(location.hash.slice(1)).then(
        ({ path }) => location.replace(path),
        (cause) => {
          failure.value = cause;
        },
      );
    void open();
    addEventListener("hashchange", open); // another link, pasted over this one, loads no new page
    return () => removeEventListener("hashchange", open);
  }, [failure]);
  const [text, cause] = [accountWords.value, failure.value];
  if (!cause) return null;
  return (
    <Entrance title={text.linkFailed}>
      <Alert text={cause instanceof ApiError && cause.status === 404 ? text.linkLapsed : errorText(cause)} />
      <a class="button" href={urlOf("/sign-in")}>
        {words.value.common.signIn}
      </a>
    </Entrance>
  );
}

export function SetUp({ me }: { me: Me }): JSX.Element {
  const text = accountWords.value;
  const create = async (entered: Entered): Promise<void> => {
    const token = location.hash.slice(1);
    if (!token) throw new Error(text.needsSetup);
    await setUp({ name: entered("name").trim(), password: confirmedPassword(entered), token });
    location.replace(urlOf("/models"));
  };
  if (!me.needs_setup)
    return (
      <Entrance title={text.alreadySetUp}>
        <a class="button" href={urlOf("/sign-in")}>
          {words.value.common.signIn}
        </a>
      </Entrance>
    );
  return (
    <Entrance title={text.setupTitle}>
      <p class="muted">{text.setupLead}</p>
      <Form action={text.setupAction} onSubmit={create}>
        <UserName />
        <NewPassword label={text.password} />
        <RepeatedPassword />
      </Form>
    </Entrance>
  );
}
