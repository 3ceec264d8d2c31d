/** The pages for someone who is not signed in. */

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { setUp, signIn } from "../../source/access";
import type { Me } from "../../source/api-types";
import { ApiError, urlOf } from "../../source/http";
import { type Entered, Field, Form } from "../common/form";
import { words } from "../common/preferences";
import { accountWords } from "../text/account";
import { formWords } from "../text/forms";
import { confirmedPassword, NewPassword, RepeatedPassword } from "./password";

function Entrance({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const page = useRef<HTMLElement>(null);
  useEffect(() => page.current?.querySelector("input")?.focus(), []);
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
      const status = cause instanceof ApiError && cause.status;
      throw status === 401 ? text.wrong : status === 429 ? text.tooMany : cause;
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
