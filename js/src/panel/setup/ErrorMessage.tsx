export function ErrorMessage({ text }: { text?: string | null }) {
  if (!text) return null;
  return (
    <p class="eli5-problem" role="alert">
      {text}
    </p>
  );
}
