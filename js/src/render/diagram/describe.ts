import type { Messages } from "../messages";
import type { Chart } from "./chart";

/** Return a text description of the chart for screen readers. */
export function describeChart({ title, nodes, groups, edges }: Chart, messages: Messages): string {
  const elements = [...nodes, ...groups];
  const getLabel = (id: string) =>
    (elements.find((element) => element.id === id)?.label || id).replaceAll("\n", " ");
  const visibleEdges = edges.filter(({ stroke }) => stroke !== "invisible");
  const edgeDescriptions = visibleEdges.map(({ from, to, label, head, tail }) => {
    const verb =
      head === "none"
        ? messages.undirectedEdge
        : tail === "none"
          ? messages.directedEdge
          : messages.bidirectionalEdge;
    return `${getLabel(from)} ${verb} ${getLabel(to)}${label && ` (${label.replaceAll("\n", " ")})`}`;
  });
  const groupDescriptions = groups.map((group) => {
    const memberLabels = elements.filter(({ parent }) => parent === group.id).map(({ id }) => getLabel(id));
    return memberLabels.length
      ? `${getLabel(group.id)} ${messages.groupContains} ${memberLabels.join(", ")}`
      : getLabel(group.id);
  });
  const isolatedNodes = nodes.filter(
    ({ id, parent }) => !parent && !visibleEdges.some(({ from, to }) => from === id || to === id),
  );
  return `${title ?? messages.diagram}: ${[...edgeDescriptions, ...groupDescriptions, ...isolatedNodes.map(({ id }) => getLabel(id))].join("; ")}`;
}
