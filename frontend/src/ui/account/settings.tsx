/** The settings page. Its sections are named by the address's fragment. */

import { signal, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Project, User } from "../../source/api-types";
import { listProjects } from "../../source/catalogue";
import { urlOf } from "../../source/http";
import { Alert } from "../common/chrome";
import { Icon } from "../common/icon";
import { words } from "../common/preferences";
import { useLoaded } from "../common/requests";
import { accountWords } from "../text/account";
import { formWords } from "../text/forms";
import { projectName } from "../text/project-name";
import { MembersDialog } from "./members";
import { Password } from "./password";
import { Tokens } from "./tokens";
import { Users } from "./users";

const fragment = signal(location.hash.slice(1));
addEventListener("hashchange", () => {
  fragment.value = location.hash.slice(1);
});

function Projects(): JSX.Element {
  const [text, form] = [accountWords.value, formWords.value];
  const projects = useLoaded(listProjects);
  const open = useSignal<Project | null>(null);
  const show = (project: Project | null) => (): void => {
    open.value = project;
    if (!project) void projects.reload();
  };
  return (
    <>
      <p class="muted">{projects.value?.length === 0 ? text.noProjects : text.projectsLead}</p>
      {projects.error && <Alert text={projects.error} />}
      <ul class="rows">
        {projects.value?.map((project) => (
          <li key={project.id}>
            <Icon name="folder" />
            <strong class="spacer">{projectName(project.name)}</strong>
            <span class="tag">{form.roles[project.role]}</span>
            <button
              type="button"
              aria-label={text.membersOf(projectName(project.name))}
              onClick={show(project)}
            >
              {form.members}
            </button>
          </li>
        ))}
      </ul>
      {open.value && <MembersDialog project={open.value} onClose={show(null)} />}
    </>
  );
}

function SingleSignOn({ on }: { on: boolean }): JSX.Element {
  const text = accountWords.value;
  return (
    <>
      <p>
        <span class={`tag${on ? " accent" : ""}`}>{on ? text.on : text.off}</span>{" "}
        <span class="muted">{on ? text.ssoOn : text.ssoOff}</span>
      </p>
      {!on && (
        <pre class="command">
          {
            "OPSCOPE_OIDC_ISSUER=…\nOPSCOPE_OIDC_CLIENT_ID=…\nOPSCOPE_OIDC_CLIENT_SECRET=…\nOPSCOPE_OIDC_DOMAINS=…"
          }
        </pre>
      )}
      <h3>{text.redirect}</h3>
      <pre class="command">{location.origin + urlOf("/sign-in/sso/callback")}</pre>
    </>
  );
}

export function Settings({ user, sso }: { user: User; sso: boolean }): JSX.Element {
  const [text, { settings }] = [accountWords.value, words.value.common];
  const sections = [
    { id: "password", title: text.password, content: <Password user={user} /> },
    { id: "tokens", title: text.tokens, content: <Tokens /> },
    { id: "projects", title: text.projects, content: <Projects /> },
  ];
  if (user.admin)
    sections.push(
      { id: "users", title: text.users, content: <Users /> },
      { id: "sso", title: text.sso, content: <SingleSignOn on={sso} /> },
    );
  const current = sections.find(({ id }) => id === fragment.value) ?? sections[0];
  useEffect(() => {
    document.title = `${current.title} · Opscope`;
  }, [current.title]);
  return (
    <main class="settings">
      <div>
        <a class="back" href={urlOf("/models")}>
          <Icon name="left" />
          {words.value.common.allModels}
        </a>
        <h1>{settings}</h1>
      </div>
      <nav class="side-list" aria-label={settings}>
        {sections.map(({ id, title }) => (
          <a key={id} href={`#${id}`} aria-current={id === current.id}>
            {title}
          </a>
        ))}
      </nav>
      <section key={current.id} class="sheet">
        <h2>{current.title}</h2>
        {current.content}
      </section>
    </main>
  );
}
