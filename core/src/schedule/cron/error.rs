//! Cron parse errors.

use super::{CronField, MAX_BYTES, MAX_YEAR_ITEMS};
use core::fmt;

/// Why a cron expression, or its UTC offset, was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CronError {
    /// The expression has more than 1,024 bytes.
    TooLong,
    /// The expression has this many fields instead of six.
    FieldCount(u16),
    /// An item is not a value, a range or a step.
    Malformed(CronField),
    /// A value is not one that the field has.
    OutOfRange(CronField),
    /// A range ends before it starts.
    Backwards(CronField),
    /// A step is zero, or longer than the field.
    Step(CronField),
    /// The year field lists more than eight items.
    TooManyYears,
    /// The UTC offset is a day or more.
    UtcOffset,
}

impl CronError {
    /// The field at fault, if it is one field.
    pub const fn field(self) -> Option<CronField> {
        match self {
            Self::Malformed(field) | Self::OutOfRange(field) | Self::Backwards(field) | Self::Step(field) => {
                Some(field)
            }
            Self::TooManyYears => Some(CronField::Year),
            Self::TooLong | Self::FieldCount(_) | Self::UtcOffset => None,
        }
    }
}

impl fmt::Display for CronError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = self.field() {
            write!(f, "the {field} field ")?;
        }
        match *self {
            Self::TooLong => write!(f, "the expression is longer than {MAX_BYTES} bytes"),
            Self::FieldCount(found) => {
                write!(f, "expected 6 fields but found {found}: ")?;
                f.write_str("second minute hour day month weekday, or year month day hour minute second")?;
                f.write_str(if found == 5 { " (put 0 before a crontab line)" } else { "" })
            }
            Self::Malformed(field) => {
                f.write_str(
                    "must be a comma list of *, a, a-b, */step, a/step or a-b/step, with whole numbers",
                )?;
                f.write_str(match field {
                    CronField::Month => " or names such as JAN",
                    CronField::Weekday => " or names such as MON",
                    _ => "",
                })
            }
            Self::OutOfRange(field) => {
                write!(f, "takes values from {} to {}", field.bounds().0, field.bounds().1)
            }
            Self::Backwards(_) => {
                f.write_str("has a range that ends before it starts: list two ranges instead")
            }
            Self::Step(field) => write!(f, "takes steps from 1 to {}", field.longest_step()),
            Self::TooManyYears => write!(f, "lists more than {MAX_YEAR_ITEMS} items: use a range or a step"),
            Self::UtcOffset => f.write_str("the UTC offset must be less than 24 hours"),
        }
    }
}

impl core::error::Error for CronError {}
