//! Log macros that go to `defmt`, to `log`, or nowhere, and how large objects print.
//!
//! A message's category is the path of its module, which both back ends filter on.

macro_rules! emit {
    ($level:ident, $text:literal $(, $argument:expr)*) => {{
        #[cfg(all(feature = "defmt", target_os = "none"))]
        ::defmt::$level!($text $(, $argument)*);
        #[cfg(feature = "log")]
        ::log::$level!($text $(, $argument)*);
        // Arguments count as used, and are not evaluated, when logging is off.
        let _ = || { $(let _ = &$argument;)* };
    }};
}

macro_rules! trace { ($($token:tt)*) => { emit!(trace, $($token)*) }; }
macro_rules! debug { ($($token:tt)*) => { emit!(debug, $($token)*) }; }
macro_rules! info { ($($token:tt)*) => { emit!(info, $($token)*) }; }
macro_rules! warning { ($($token:tt)*) => { emit!(warn, $($token)*) }; }

/// Implements `Debug` and `defmt::Format` for an object that is too large to print, from a few of its figures.
macro_rules! summary {
    ($Type:ident $(<$($life:lifetime),+>)?, |$it:ident| $($name:ident: $value:expr),+ $(,)?) => {
        impl core::fmt::Debug for $Type$(<$($life),+>)? {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let $it = self;
                f.debug_struct(stringify!($Type))$(.field(stringify!($name), &$value))+.finish_non_exhaustive()
            }
        }

        #[cfg(feature = "defmt")]
        impl defmt::Format for $Type$(<$($life),+>)? {
            fn format(&self, f: defmt::Formatter<'_>) {
                let $it = self;
                defmt::write!(f, "{=str} {{ ", stringify!($Type));
                $(defmt::write!(f, "{=str}: {}, ", stringify!($name), $value);)+
                defmt::write!(f, ".. }}");
            }
        }
    };
}

/// Implements `Debug` and `defmt::Format` so that they show nothing.
macro_rules! secret {
    ($Type:ident) => {
        impl core::fmt::Debug for $Type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str(concat!(stringify!($Type), "(..)"))
            }
        }

        #[cfg(feature = "defmt")]
        impl defmt::Format for $Type {
            fn format(&self, f: defmt::Formatter<'_>) {
                defmt::write!(f, "{=str}(..)", stringify!($Type));
            }
        }
    };
}

/// Declares an enum whose variants have a byte on the wire and a text for people.
macro_rules! coded {
    ($(#[$meta:meta])* $name:ident, else $fallback:ident { $($variant:ident = $code:literal, $text:literal;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $variant = $code,)*
        }

        impl $name {
            pub(crate) fn from_code(code: u8) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    _ => Self::$fallback,
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }
    };
}
