//! Where each part of the screen goes.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::panes::{self, BAD, BOLD, CODE, DIM, GOOD, PLAIN, WARN};
use super::view::{Footer, Pane, View};
use super::wrap::Sheet;
use crate::output::queue as table;
use crate::ui;
use library::review::details::Step;

const MOST_FOOTER_ROWS: usize = 6;
const MOST_NAME_COLUMNS: usize = 32;
const KEYS: [(&str, &str); 8] = [
    ("Space", "keep/drop"),
    ("e", "edit"),
    ("v", "verify"),
    ("p", "promote"),
    ("r", "reject"),
    ("s", "skip"),
    ("?", "keys"),
    ("q", "quit"),
];

pub(super) fn screen(frame: &mut Frame, view: &mut View) {
    let width = usize::from(frame.area().width);
    let footer = footer(&view.footer, width);
    let heights = [2, 1, 0, footer.len() as u16, 1];
    let [top, tabs, body, bottom, keys] = Layout::vertical(heights.map(|height| {
        if height == 0 {
            Constraint::Fill(1)
        } else {
            Constraint::Length(height)
        }
    }))
    .areas(frame.area());

    frame.render_widget(Paragraph::new(heading(view, width)), top);
    frame.render_widget(tab_row(view.pane), tabs);
    match view.pane {
        Pane::Steps if !view.details.steps.is_empty() => steps(frame, view, body),
        Pane::Queue => queue(frame, view, body),
        _ => {
            view.rows = body.height.saturating_sub(1).into();
            let (rows, count) = view.visible(width);
            let place = format!(
                " {}-{} of {count} ",
                view.scroll + 1,
                view.scroll + rows.len()
            );
            frame.render_widget(
                Paragraph::new(rows).block(rule(if count > view.rows { &place } else { "" })),
                body,
            );
        }
    }
    if let (Footer::Input(..), Some(last)) = (&view.footer, footer.last()) {
        frame.set_cursor_position(Position::new(
            last.width() as u16,
            bottom.bottom().saturating_sub(1),
        ));
    }
    frame.render_widget(Paragraph::new(footer), bottom);
    let key = |(key, does): (&'static str, &str)| {
        [
            Span::styled(key, CODE.bold()),
            Span::raw(format!(" {does}  ")),
        ]
    };
    frame.render_widget(Line::from_iter(KEYS.into_iter().flat_map(key)), keys);
}

fn rule(title: &str) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(DIM)
        .title(Line::styled(title.to_owned(), DIM).right_aligned())
}

fn heading(view: &View, width: usize) -> Vec<Line<'static>> {
    let entry = view.entry();
    let place = format!("{}/{} ", view.at + 1, view.queue.len());
    let standing = entry.standing();
    let settled = match (&entry.rejected, entry.promoted) {
        (Some(_), _) => Span::styled("  rejected", BAD),
        (None, true) => Span::styled("  promoted", GOOD),
        (None, false) => Span::raw(""),
    };
    let name = ui::line(
        &entry.name,
        width.saturating_sub(place.len() + standing.len() + settled.width() + 2),
    );
    let verdict = Span::styled(format!("  {standing}"), standing_style(&standing).bold());
    let title = Line::from(vec![
        Span::styled(place, DIM),
        Span::styled(name, BOLD),
        verdict,
        settled,
    ]);
    vec![title, Line::raw(ui::line(&view.details.goal, width))]
}

fn standing_style(standing: &str) -> Style {
    match standing {
        "pass" => GOOD,
        "fail" | "broken" => BAD,
        _ => WARN,
    }
}

fn tab_row(shown: Pane) -> Line<'static> {
    let tab = |(at, pane): (usize, &Pane)| {
        let style = if shown.tab() == Some(at) {
            BOLD.reversed()
        } else {
            DIM
        };
        Span::styled(format!(" {} {} ", at + 1, pane.title()), style)
    };
    Pane::TABS.iter().enumerate().map(tab).collect()
}

fn footer(footer: &Footer, width: usize) -> Vec<Line<'static>> {
    // The last column is the cursor's.
    let mut sheet = Sheet::new(width.saturating_sub(1));
    match footer {
        Footer::Empty => sheet.add(PLAIN, ""),
        Footer::Message(text) => sheet.add(BOLD, text),
        Footer::Error(text) => sheet.add(BAD.bold(), text),
        Footer::Question(text) => sheet.add(WARN.bold(), text),
        Footer::Input(question, typed) => {
            sheet.labelled(Span::styled(*question, WARN.bold()), PLAIN, typed);
            sheet
                .rows
                .drain(..sheet.rows.len().saturating_sub(MOST_FOOTER_ROWS));
        }
    }
    sheet.rows.truncate(MOST_FOOTER_ROWS);
    sheet.rows
}

/// The list of steps, and under it as much of the chosen one as fits.
fn steps(frame: &mut Frame, view: &mut View, area: Rect) {
    let count = view.details.steps.len();
    let height = (count + 1).min(usize::from(area.height) * 2 / 3) as u16;
    let [top, bottom] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    let (width, digits) = (usize::from(area.width), count.to_string().len());
    let row = |step: &Step| {
        let (fate, style) = match (step.kept, step.reason.as_str()) {
            (true, "external") => ("kept", BAD),
            (true, "unsure") => ("kept", WARN),
            (true, _) => ("kept", GOOD),
            (false, _) => ("dropped", DIM),
        };
        let ruling = Span::styled(
            format!("{:>digits$} {fate:7} {:10} ", step.index, step.reason),
            style,
        );
        let command = ui::line(&step.command, width.saturating_sub(ruling.width() + 1));
        vec![
            ruling,
            Span::styled(command, if step.kept { PLAIN } else { DIM }),
        ]
    };
    view.rows = list(frame, top, &view.details.steps, view.step, row);
    let detail = panes::text(view, width);
    let more = if detail.len() >= bottom.height.into() {
        " Enter shows the rest "
    } else {
        ""
    };
    frame.render_widget(Paragraph::new(detail).block(rule(more)), bottom);
}

fn queue(frame: &mut Frame, view: &mut View, area: Rect) {
    let rows = table::rows(&view.queue);
    let names = rows
        .iter()
        .map(|row| row[0].width())
        .max()
        .unwrap_or(0)
        .min(MOST_NAME_COLUMNS);
    let projects = rows.iter().map(|row| row[3].width()).max().unwrap_or(0);
    let row = |[name, kept, standing, project, look]: &table::Row| {
        let name = ui::line(name, names);
        let start = Span::raw(format!(
            "{name}{} {kept:>9} ",
            " ".repeat(names.saturating_sub(name.width()))
        ));
        let verdict = Span::styled(format!(" {standing:10} "), standing_style(standing));
        let gap = " ".repeat(projects - project.width());
        let project = Span::styled(format!("{project}{gap} "), DIM);
        let taken = start.width() + verdict.width() + project.width() + 1;
        let look = ui::line(look, usize::from(area.width).saturating_sub(taken));
        vec![start, verdict, project, Span::raw(look)]
    };
    view.rows = list(frame, area, &rows, view.pointed, row);
}

/// Draws the items around the cursor, and returns how many fit.
fn list<T>(
    frame: &mut Frame,
    area: Rect,
    items: &[T],
    cursor: usize,
    row: impl Fn(&T) -> Vec<Span<'static>>,
) -> usize {
    let fit = usize::from(area.height.saturating_sub(1));
    let first = cursor
        .saturating_sub(fit / 2)
        .min(items.len().saturating_sub(fit));
    let line = |(at, item): (usize, &T)| {
        let (mark, style) = if at == cursor {
            (">", BOLD.reversed())
        } else {
            (" ", PLAIN)
        };
        Line::from([vec![Span::raw(mark)], row(item)].concat()).style(style)
    };
    let lines: Vec<Line> = items
        .iter()
        .enumerate()
        .skip(first)
        .take(fit)
        .map(line)
        .collect();
    frame.render_widget(
        Paragraph::new(lines).block(rule(&format!(" {} of {} ", cursor + 1, items.len()))),
        area,
    );
    fit
}
