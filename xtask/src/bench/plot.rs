//! Draws compile time against run time as an SVG picture.

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 360.0;
const MARGIN: f64 = 56.0;
/// The compile times at the ticks of the logarithmic axis, which spans them.
const COMPILE_TICKS: [f64; 7] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0];

/// A compiler, with its times as ratios to the first one's.
pub struct Point {
    pub name: String,
    pub compile_time: f64,
    pub run_time: f64,
}

pub fn draw(points: &[Point]) -> String {
    let slowest = points.iter().map(|point| point.run_time).fold(1.0, f64::max).ceil();
    let (bottom, right) = (HEIGHT - MARGIN, WIDTH - MARGIN);
    let x = |ratio: f64| MARGIN + (right - MARGIN) * (1.0 - ratio.log(COMPILE_TICKS[0]));
    let y = |ratio: f64| bottom - (bottom - MARGIN / 2.0) * ratio / slowest;
    let text = |x: f64, y: f64, words: &str| format!(r#"<text x="{x:.0}" y="{y:.0}">{words}</text>"#);
    let line = |path: String| format!(r#"<path d="{path}" stroke="gainsboro"/>"#);
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}""#),
        r#"font-family="sans-serif" font-size="13" text-anchor="middle">"#.to_owned(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(WIDTH / 2.0, HEIGHT - 14.0, &format!("compile time, as a ratio to {}", points[0].name)),
        format!(r#"<g transform="rotate(-90)">{}</g>"#, text(-bottom / 2.0, 18.0, "run time, as a ratio")),
    ];
    for tick in COMPILE_TICKS {
        parts.push(line(format!("M{:.0} {bottom}V{:.0}", x(tick), y(slowest))));
        parts.push(text(x(tick), bottom + 18.0, &tick.to_string()));
    }
    for tick in (0..=2 * slowest as u32).map(|halves| f64::from(halves) / 2.0) {
        parts.push(line(format!("M{MARGIN} {:.0}H{right}", y(tick))));
        parts.push(text(MARGIN - 16.0, y(tick) + 4.0, &tick.to_string()));
    }
    for Point { name, compile_time, run_time } in points {
        let (x, y, colour) = (x(*compile_time), y(*run_time), if name.starts_with("kerf") { "teal" } else { "gray" });
        parts.push(format!(r#"<circle cx="{x:.0}" cy="{y:.0}" r="6" fill="{colour}"/>"#));
        parts.push(text(x, y - 12.0, name));
    }
    parts.join("\n") + "\n</svg>\n"
}
