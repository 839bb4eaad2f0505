/** Minimal DOM updates, which preserve the user's selection and focus. */

function patchText(current: Text, target: string): void {
  const text = current.data;
  let prefixLength = 0;
  while (prefixLength < text.length && text[prefixLength] === target[prefixLength]) prefixLength++;
  if (prefixLength < text.length || prefixLength < target.length)
    current.replaceData(prefixLength, text.length - prefixLength, target.slice(prefixLength));
}

/** Update `current` to match `target`, and return whether that was possible. */
function patchNode(current: Node, target: Node): boolean {
  if (current.nodeName !== target.nodeName) return false;
  if (current instanceof Text) patchText(current, target.nodeValue ?? "");
  if (!(current instanceof HTMLElement && target instanceof HTMLElement)) return true;
  // A rendered formula, diagram or highlighted block differs from its source, so compare `data-source`.
  if (current.dataset.source !== undefined) return current.dataset.source === target.dataset.source;
  // A link's click handler depends on its text, so a changed link is replaced.
  if (current.matches("a")) return current.isEqualNode(target);
  for (const name of new Set([...current.getAttributeNames(), ...target.getAttributeNames()])) {
    const value = target.getAttribute(name);
    if (value === null) current.removeAttribute(name);
    else if (value !== current.getAttribute(name)) current.setAttribute(name, value);
  }
  patchChildren(current, [...current.childNodes], [...target.childNodes]);
  return true;
}

/** Update `current`, the last children of `parent`, to match `target`. Return the resulting nodes. */
export function patchChildren<NodeType extends ChildNode>(
  parent: Element,
  current: NodeType[],
  target: NodeType[],
): NodeType[] {
  for (const surplusNode of current.slice(target.length)) surplusNode.remove();
  return target.map((node, index) => {
    const currentNode = current[index];
    if (currentNode && patchNode(currentNode, node)) return currentNode;
    if (currentNode) currentNode.replaceWith(node);
    else parent.append(node);
    return node;
  });
}

type Boundary = [node: Node, offset: number];

/** Return a function that locates `boundary` by its text offset after the nodes of `root` are replaced. */
function saveBoundary(root: Element, boundary: Boundary): () => Boundary {
  if (!root.contains(boundary[0])) return () => boundary;
  const precedingRange = new Range();
  precedingRange.setStart(root, 0);
  precedingRange.setEnd(...boundary);
  let remainingChars = precedingRange.toString().length;
  return () => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { length } = walker.currentNode as Text;
      if (remainingChars <= length) return [walker.currentNode, remainingChars];
      remainingChars -= length;
    }
    return [root, root.childNodes.length];
  };
}

/** Call `mutate`, which changes the markup of `root` but not its text, and restore the selection. */
export function preserveSelection(root: Element, mutate: () => void): void {
  const selection = document.getSelection();
  const { anchorNode, focusNode } = selection ?? {};
  if (!selection || !anchorNode || !focusNode || !(root.contains(anchorNode) || root.contains(focusNode))) {
    mutate();
    return;
  }
  const restoreAnchor = saveBoundary(root, [anchorNode, selection.anchorOffset]);
  const restoreFocus = saveBoundary(root, [focusNode, selection.focusOffset]);
  mutate();
  selection.setBaseAndExtent(...restoreAnchor(), ...restoreFocus());
}
