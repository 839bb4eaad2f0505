/** The row and column labels of a selected table cell. */

import type { TextSelection } from "./locator";
import { getHead } from "./truncate";

type Cell = HTMLTableCellElement;
type Row = (Cell | undefined)[];

const MAX_LABEL_CHARS = 200;
/** HTML outputs, data frames and pandas Stylers. Their first column is data unless it has `<th>` cells. */
const DATA_TABLE_SELECTOR = ".jp-RenderedHTML, .dataframe, [id^=T_]";

/** Return the rows up to `lastRowIndex`, with each spanning cell repeated in every slot that it covers. */
function buildGrid(table: HTMLTableElement, lastRowIndex: number): Row[] {
  const grid: Row[] = Array.from({ length: lastRowIndex + 1 }, () => []);
  grid.forEach((slots, rowIndex) => {
    let columnIndex = 0;
    for (const cell of table.rows[rowIndex]?.cells ?? []) {
      while (slots[columnIndex]) columnIndex++;
      for (const row of grid.slice(rowIndex, rowIndex + cell.rowSpan)) {
        for (let offset = 0; offset < cell.colSpan; offset++) row[columnIndex + offset] = cell;
      }
      columnIndex += cell.colSpan;
    }
  });
  return grid;
}

const isHeader = (cell?: Cell) => cell?.tagName === "TH";
const getCellText = (cell?: Cell) => cell?.textContent?.trim() ?? "";

function formatLabel(cells: Row): string {
  return getHead([...new Set(cells)].map(getCellText).filter(Boolean).join(" / "), MAX_LABEL_CHARS);
}

/** Return the last consecutive headers; statistical summaries put several label-value pairs in one row. */
function findRowHeaders(precedingCells: Row, table: Element): Row {
  const end = precedingCells.findLastIndex(isHeader) + 1;
  if (!end) return table.closest(DATA_TABLE_SELECTOR) ? [] : precedingCells.slice(0, 1);
  const cells = precedingCells.slice(0, end);
  return cells.slice(cells.findLastIndex((cell) => !isHeader(cell)) + 1);
}

export function getTableLabels({ start, end }: TextSelection): { row?: string; column?: string } {
  const cell = start.closest("td");
  const table = cell?.closest("table");
  const rowIndex = cell?.closest("tr")?.rowIndex;
  if (!cell?.contains(end) || !table || rowIndex === undefined) return {};
  const precedingRows = buildGrid(table, rowIndex);
  const selectedRow = precedingRows.pop() ?? [];
  const columnIndex = selectedRow.indexOf(cell);
  const bodyStart = precedingRows.findIndex((slots) =>
    slots.some((slot) => !isHeader(slot) && getCellText(slot)),
  );
  const headerRows = bodyStart < 0 ? precedingRows : precedingRows.slice(0, bodyStart);
  const row = formatLabel(findRowHeaders(selectedRow.slice(0, columnIndex), table));
  const column = formatLabel(headerRows.map((slots) => slots[columnIndex]));
  return { ...(row && { row }), ...(column && { column }) };
}
