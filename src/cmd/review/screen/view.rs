//! What is on the screen: which draft, which pane, and how far down.

use ratatui::crossterm::event::KeyCode;
use ratatui::text::Line;

use super::panes;
use library::review::details::Details;
use library::review::queue::Entry;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Pane {
    #[default]
    Summary,
    Steps,
    /// One step, with its output and diffs.
    Step,
    Document,
    Script,
    Cases,
    Queue,
    Keys,
    /// What the gate found.
    Gate,
}

impl Pane {
    pub(super) const TABS: [Self; 6] = [
        Self::Summary,
        Self::Steps,
        Self::Document,
        Self::Script,
        Self::Cases,
        Self::Queue,
    ];

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Summary => "Summary",
            Self::Steps | Self::Step => "Steps",
            Self::Document => "SKILL.md",
            Self::Script => "Script",
            Self::Cases => "Cases",
            Self::Queue => "Queue",
            Self::Keys => "Keys",
            Self::Gate => "Gate",
        }
    }

    pub(super) fn tab(self) -> Option<usize> {
        Self::TABS
            .iter()
            .position(|tab| tab.title() == self.title())
    }
}

/// What stands above the line of keys.
#[derive(Debug, Default)]
pub(super) enum Footer {
    #[default]
    Empty,
    Message(String),
    Error(String),
    Question(String),
    Input(&'static str, String),
}

#[derive(Default)]
pub(super) struct View {
    /// Never empty.
    pub(super) queue: Vec<Entry>,
    /// The open draft.
    pub(super) at: usize,
    pub(super) details: Details,
    pub(super) pane: Pane,
    /// The cursors of the Steps and Queue panes.
    pub(super) step: usize,
    pub(super) pointed: usize,
    /// The first row that is shown. Drawing keeps it within the text.
    pub(super) scroll: usize,
    /// The pane's height when it was last drawn.
    pub(super) rows: usize,
    pub(super) footer: Footer,
    /// The text of [`Pane::Gate`].
    pub(super) findings: String,
    /// The pane's text and the width that it was wrapped to, since a long script is slow to wrap on
    /// every key.
    wrapped: Option<(usize, Vec<Line<'static>>)>,
}

impl View {
    pub(super) fn new(queue: Vec<Entry>) -> Self {
        Self {
            queue,
            ..Self::default()
        }
    }

    pub(super) fn entry(&self) -> &Entry {
        &self.queue[self.at]
    }

    pub(super) fn set_details(&mut self, details: Details) {
        self.step = self.step.min(details.steps.len().saturating_sub(1));
        self.details = details;
        self.wrapped = None;
    }

    pub(super) fn show(&mut self, pane: Pane) {
        self.pane = pane;
        self.scroll = 0;
        self.pointed = self.at;
        self.wrapped = None;
    }

    pub(super) fn turn(&mut self, by: isize) {
        let tab = self.pane.tab().map_or(0, |tab| {
            (tab as isize + by).rem_euclid(Pane::TABS.len() as isize)
        });
        self.show(Pane::TABS[tab as usize]);
    }

    /// Obeys a key that moves or scrolls, and says whether it was one.
    pub(super) fn scrolls(&mut self, key: KeyCode) -> bool {
        match key {
            KeyCode::Down | KeyCode::Char('j') => self.travel(1),
            KeyCode::Up | KeyCode::Char('k') => self.travel(-1),
            KeyCode::PageDown => self.travel(self.page()),
            KeyCode::PageUp => self.travel(-self.page()),
            KeyCode::End => self.travel(isize::MAX),
            KeyCode::Home => self.travel(isize::MIN),
            _ => return false,
        }
        true
    }

    fn page(&self) -> isize {
        self.rows.saturating_sub(1).max(1) as isize
    }

    fn travel(&mut self, by: isize) {
        let (position, count) = match self.pane {
            Pane::Steps => (&mut self.step, self.details.steps.len()),
            Pane::Queue => (&mut self.pointed, self.queue.len()),
            _ => (&mut self.scroll, usize::MAX),
        };
        *position = position
            .saturating_add_signed(by)
            .min(count.saturating_sub(1));
    }

    /// The rows of a pane of text that fit, and how many it has in all.
    pub(super) fn visible(&mut self, width: usize) -> (Vec<Line<'static>>, usize) {
        let kept = self
            .wrapped
            .take()
            .filter(|(wrapped_to, _)| *wrapped_to == width);
        let (_, lines) = kept.unwrap_or_else(|| (width, panes::text(self, width)));
        self.scroll = self.scroll.min(lines.len().saturating_sub(self.rows));
        let visible = (
            lines
                .iter()
                .skip(self.scroll)
                .take(self.rows)
                .cloned()
                .collect(),
            lines.len(),
        );
        self.wrapped = Some((width, lines));
        visible
    }
}
