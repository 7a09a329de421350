//! Checks dates before PHP reads them: it would take "tomorrow", and roll 30 February over into March.

/// `text` as PHP reads it exactly, if it is an RFC 3339 date that exists. The offset, the seconds or
/// the whole time may be left out.
pub fn normalize(text: &str) -> Option<String> {
    let mut rest = text;
    let year = number(&mut rest, "", 4, 0..=9999)?;
    let month = number(&mut rest, "-", 2, 1..=12)?;
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let days = [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1];
    let day = number(&mut rest, "-", 2, 1..=days)?;
    let date = format!("{year:04}-{month:02}-{day:02}");
    if rest.is_empty() {
        return Some(date);
    }
    rest = rest.strip_prefix(['T', 't', ' '])?;
    let (hour, minute) = (number(&mut rest, "", 2, 0..=23)?, number(&mut rest, ":", 2, 0..=59)?);
    let (mut second, mut fraction) = (0, "0");
    if rest.starts_with(':') {
        second = number(&mut rest, ":", 2, 0..=60)?;
        if let Some(digits) = rest.strip_prefix('.') {
            (fraction, rest) = digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
        }
    }
    let offset = if rest.eq_ignore_ascii_case("z") { "+00:00" } else { rest };
    if !offset.is_empty() {
        rest = offset.strip_prefix(['+', '-'])?;
        number(&mut rest, "", 2, 0..=23)?;
        if !rest.is_empty() {
            let separator = if rest.starts_with(':') { ":" } else { "" };
            number(&mut rest, separator, 2, 0..=59)?;
        }
    }
    let microseconds = &fraction[..fraction.len().min(6)];
    (rest.is_empty() && !fraction.is_empty())
        .then(|| format!("{date}T{hour:02}:{minute:02}:{second:02}.{microseconds}{offset}"))
}

/// The format `date-time`, as the official TypeScript client checks it: it allows a space before the time, and an
/// offset with no colon.
pub fn is_date_time(text: &str) -> bool {
    let after_minutes = text.get("2026-01-31T09:30".len()..).unwrap_or_default();
    after_minutes.starts_with(':') && after_minutes.contains(['Z', 'z', '+', '-']) && normalize(text).is_some()
}

fn number(rest: &mut &str, separator: &str, width: usize, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
    let digits;
    (digits, *rest) = rest.strip_prefix(separator)?.split_at_checked(width)?;
    digits.parse().ok().filter(|number| !digits.starts_with('+') && range.contains(number))
}

#[cfg(test)]
mod tests {
    use super::normalize;

    #[test]
    fn real_dates_pass() {
        for (text, normal) in [
            ("2024-02-29", "2024-02-29"),
            ("2000-02-29 08:05", "2000-02-29T08:05:00.0"),
            ("2026-12-31t23:59:59.123456789z", "2026-12-31T23:59:59.123456+00:00"),
            ("2026-01-01T00:00:00-03:30", "2026-01-01T00:00:00.0-03:30"),
            ("2026-01-01T00:00:00+0200", "2026-01-01T00:00:00.0+0200"),
        ] {
            assert_eq!(normalize(text).as_deref(), Some(normal));
        }
    }

    #[test]
    fn others_do_not() {
        let times = ["24:00", "10:60", "10:00:00.", "10:00+25:00", "10:00Z ", "10:00 +1 day", "1é:00"];
        let dates = ["", "tomorrow", "2026-02-30", "1900-02-29", "2026-13-01", "2026-1-1", "+026-01-01"];
        for text in dates.map(String::from).into_iter().chain(times.map(|time| format!("2026-01-01T{time}"))) {
            assert_eq!(normalize(&text), None, "{text}");
        }
    }
}
