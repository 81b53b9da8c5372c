//! The review screen: which key does what.

mod actions;
mod draw;
mod panes;
mod terminal;
mod view;
mod wrap;

use std::time::Duration;

use library::Library;
use library::review::details::Details;
use library::review::queue::Entry;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use recorder::redact::Redactor;

use self::terminal::Terminal;
use self::view::{Footer, Pane, View};
use crate::error::Result;
use crate::settings::Settings;
use crate::ui::{self, out};

struct Screen<'a> {
    settings: &'a Settings,
    library: &'a Library,
    redactor: Redactor,
    terminal: Terminal,
    view: View,
}

pub(super) fn run(settings: &Settings, library: &Library, queue: Vec<Entry>) -> Result<()> {
    let redactor = settings.redactor()?;
    let settings = &settings.quiet();
    let mut screen = Screen {
        settings,
        library,
        redactor,
        terminal: Terminal::open()?,
        view: View::new(queue),
    };
    screen.open(0);
    screen.serve()?;
    drop(screen.terminal);
    let count = |is: fn(&Entry) -> bool| screen.view.queue.iter().filter(|entry| is(entry)).count();
    let promoted = count(|entry| entry.promoted);
    let rejected = count(|entry| entry.rejected.is_some());
    let drafts = ui::count(screen.view.queue.len(), "draft");
    out!(
        "{drafts}: {promoted} promoted, {rejected} rejected, {} waiting",
        count(Entry::waits)
    );
    Ok(())
}

impl Screen<'_> {
    fn serve(&mut self) -> Result<()> {
        loop {
            let Event::Key(key) = self.next_event()? else {
                continue;
            };
            self.view.footer = Footer::Empty;
            let done = match key.code {
                KeyCode::Char('c') if is_control(key) => return Ok(()),
                KeyCode::Char('z') if is_control(key) => {
                    self.terminal.suspend().map_err(Into::into)
                }
                _ if key
                    .modifiers
                    .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) =>
                {
                    Ok(())
                }
                KeyCode::Char('q') => return Ok(()),
                code => self.press(code),
            };
            if let Err(error) = done {
                let hints = error
                    .hints
                    .iter()
                    .map(|hint| format!("\nhint: {hint}"))
                    .collect::<String>();
                self.view.footer = Footer::Error(error.sentence() + &hints);
            }
        }
    }

    fn press(&mut self, key: KeyCode) -> Result<()> {
        let view = &mut self.view;
        match key {
            _ if view.scrolls(key) => {}
            KeyCode::Tab | KeyCode::Right => view.turn(1),
            KeyCode::BackTab | KeyCode::Left => view.turn(-1),
            KeyCode::Char(digit @ '1'..='6') => {
                view.show(Pane::TABS[digit as usize - '1' as usize])
            }
            KeyCode::Char('?') if view.pane != Pane::Keys => view.show(Pane::Keys),
            KeyCode::Char('?') | KeyCode::Esc if view.pane == Pane::Keys => {
                view.show(Pane::Summary)
            }
            KeyCode::Enter | KeyCode::Esc if view.pane == Pane::Step => view.pane = Pane::Steps,
            KeyCode::Enter if view.pane == Pane::Steps => view.show(Pane::Step),
            KeyCode::Enter if view.pane == Pane::Queue => self.open(self.view.pointed),
            KeyCode::Char('s') => self.skip(1),
            KeyCode::Char('b') => self.skip(-1),
            KeyCode::Char(' ' | 'a' | 'y' | 'w' | 'e' | 'v' | 'p' | 'r' | 'u')
                if view.pane == Pane::Queue =>
            {
                // The action is about the row under the cursor.
                self.open(self.view.pointed);
                return self.press(key);
            }
            KeyCode::Char(' ') if matches!(view.pane, Pane::Steps | Pane::Step) => {
                return self.keep_or_drop();
            }
            KeyCode::Char('a') if matches!(view.pane, Pane::Steps | Pane::Step) => {
                return self.leave_to_agent();
            }
            KeyCode::Char(' ' | 'a') => view.show(Pane::Steps),
            KeyCode::Char('y') => return self.answer_questions(),
            KeyCode::Char('w') => return self.merge(),
            KeyCode::Char('e') => return self.edit(),
            KeyCode::Char('v') => return self.verify().map(drop),
            KeyCode::Char('p') => return self.promote(),
            KeyCode::Char('r') => return self.reject(),
            KeyCode::Char('u') => return self.take_back(),
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, at: usize) {
        self.view.at = at;
        self.view.step = 0;
        self.view.show(Pane::Summary);
        self.describe();
    }

    fn describe(&mut self) {
        self.view.set_details(Details::of(
            self.settings,
            self.library,
            self.view.entry(),
            &self.redactor,
        ));
    }

    fn skip(&mut self, by: isize) {
        match self
            .view
            .at
            .checked_add_signed(by)
            .filter(|&at| at < self.view.queue.len())
        {
            Some(at) => self.open(at),
            None => self.say(format!(
                "This is the {} draft.",
                if by > 0 { "last" } else { "first" }
            )),
        }
    }

    /// Goes on to the next draft that waits, after the present one was settled.
    fn move_on(&mut self, done: &str) {
        let count = self.view.queue.len();
        let next = (1..count)
            .map(|by| (self.view.at + by) % count)
            .find(|&at| self.view.queue[at].waits());
        next.into_iter().for_each(|at| self.open(at));
        self.say(format!(
            "{done}{}",
            if next.is_some() {
                ""
            } else {
                " No other draft waits; q quits."
            }
        ));
    }

    fn say(&mut self, message: String) {
        self.view.footer = Footer::Message(message);
    }

    fn draw(&mut self) -> Result<()> {
        Ok(self
            .terminal
            .draw(|frame| draw::screen(frame, &mut self.view))?)
    }

    fn next_event(&mut self) -> Result<Event> {
        self.draw()?;
        loop {
            if let Some(event) = self.terminal.event(Duration::from_secs(1))? {
                return Ok(event);
            }
        }
    }

    fn agrees(&mut self, question: String) -> Result<bool> {
        Ok(self.yes_or_no(format!("{question} [y/N]"))? == Some(true))
    }

    /// None if the key is neither `y` nor `n`. Until then, the pane can be scrolled.
    fn yes_or_no(&mut self, question: String) -> Result<Option<bool>> {
        self.view.footer = Footer::Question(question);
        loop {
            if let Event::Key(key) = self.next_event()?
                && !self.view.scrolls(key.code)
            {
                self.view.footer = Footer::Empty;
                return Ok(match key.code {
                    KeyCode::Char('y' | 'Y') => Some(true),
                    KeyCode::Char('n' | 'N') => Some(false),
                    _ => None,
                });
            }
        }
    }

    /// A line of text, or None after Esc.
    fn ask(&mut self, question: &'static str) -> Result<Option<String>> {
        let mut typed = String::new();
        let answer = loop {
            self.view.footer = Footer::Input(question, typed.clone());
            match self.next_event()? {
                Event::Paste(text) => {
                    typed.extend(text.chars().map(|c| if c.is_control() { ' ' } else { c }))
                }
                Event::Key(key) => match key.code {
                    _ if stops(key) => break None,
                    KeyCode::Enter if !typed.trim().is_empty() => break Some(typed),
                    KeyCode::Char('u') if is_control(key) => typed.clear(),
                    KeyCode::Char('h') if is_control(key) => drop(typed.pop()),
                    KeyCode::Backspace => drop(typed.pop()),
                    KeyCode::Char(letter) if !is_control(key) => typed.push(letter),
                    _ => {}
                },
                _ => {}
            }
        };
        self.view.footer = Footer::Empty;
        Ok(answer)
    }
}

fn is_control(key: KeyEvent) -> bool {
    key.modifiers.contains(KeyModifiers::CONTROL)
}

fn stops(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc || (key.code == KeyCode::Char('c') && is_control(key))
}
