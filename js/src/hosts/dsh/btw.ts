/** Intercept `/btw` in the composer, so that DSH neither sends nor logs it. */

import type { Claim, Session, TriggerSource } from "./api";
import { getDshMessages } from "./messages";

const NAME = "btw";
const COMMAND = /^\s*(\/btw)([^!-~]|$)/i;

export function createBtwTrigger(askQuestion: (sessionId: string, question: string) => void): TriggerSource {
  // DSH strips `token` from the input case-sensitively, so it must have the case that was typed.
  const createClaim = ({ sessionId }: Session, token = `/${NAME} `): Claim => ({
    claim: {
      name: NAME,
      token,
      hint: getDshMessages().btwHint,
      async submit(text) {
        askQuestion(sessionId, text);
        return { kind: "success" };
      },
    },
  });
  const matchCommand = (session: Session, text: string) => {
    const [, command, nextChar = ""] = COMMAND.exec(text) ?? [];
    // In `/btw为什么` the question follows the command without a space.
    return command ? createClaim(session, nextChar.trim() ? command : `${command} `) : undefined;
  };
  return {
    trigger: "/",
    name: "ELI5",
    candidates: async (_, { query, position }) =>
      position === "leading" && NAME.startsWith(query.toLowerCase())
        ? [{ name: NAME, description: getDshMessages().btw }]
        : [],
    onPick: ({ session }) => createClaim(session),
    matchSpace: matchCommand,
    matchEnter: async (session, line) => matchCommand(session, line),
  };
}
