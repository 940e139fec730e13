import { ApiError, encodePath, get } from "../api";
import { type Child, h } from "../ui/dom";
import { bytes, counted } from "../ui/format";
import { icon } from "../ui/icons";
import { card } from "../ui/widgets";

const mostFilesShown = 500;

interface Listing {
  files: { name: string; size: number; result: boolean }[];
  next: string | null;
}

/** Links to what a job's or a cluster's spool has gained. Nothing if it has no spool, or is another user's. */
export async function resultsCard(id: string): Promise<Child> {
  let listing: Listing;
  try {
    listing = await get(`/v1/jobs/${id}/files`);
  } catch (error) {
    if (error instanceof ApiError && [403, 404, 409].includes(error.status)) return undefined;
    throw error;
  }
  const results = listing.files.filter((file) => file.result && !file.name.endsWith("/"));
  const rows = results.slice(0, mostFilesShown).map(({ name, size }) => {
    const href = `/v1/jobs/${id}/files/${encodePath(name)}`;
    const download = name.slice(name.lastIndexOf("/") + 1);
    return h(
      "li",
      "spread",
      h("a", { href, download, class: "clipped" }, icon("download"), name),
      h("span", "muted", bytes(size)),
    );
  });
  return card(
    "Results",
    [listing.next && "at least ", counted(results.length, "file")],
    rows.length > 0 ? h("ul", "files", rows) : h("p", "muted", "Files appear here as the jobs finish."),
    (results.length > mostFilesShown || listing.next) &&
      h("p", "muted", h("code", "", `troupe transfer_data ${id}`), " fetches them all."),
  );
}
