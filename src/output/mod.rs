//! What several verbs show. A verb never calls another; what they share is here or in `library`.

pub(crate) mod approval;
pub(crate) mod connection;
pub(crate) mod draft;
pub(crate) mod promotion;
pub(crate) mod queue;
pub(crate) mod verification;

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub(crate) fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}
