//! The picture of a fit. With several inputs, each panel varies one and holds the others at their medians
//! or commonest levels.

use std::ops::Range;

use anyhow::{Result, anyhow};
use einkorn_gp::Points;
use plotters::prelude::*;

use crate::columns::Input;
use crate::forecast::Forecast;
use crate::model::Model;

/// The points of a curve.
const STEPS: usize = 300;
const MAX_PANELS: usize = 12;
/// The most observations that a panel shows.
const MAX_DOTS: usize = 2000;
/// The deviations to either side that hold 95%.
const BAND: f64 = 1.96;
/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// The forecast of each task along one input.
struct Panel<'a> {
    input: Input<'a>,
    xs: Vec<f64>,
    curves: Vec<Forecast>,
}

/// A range around some values that is wide enough to have ticks.
fn around(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let size = low.abs().max(high.abs());
    let margin =
        if high - low > 1e-12 * size.max(1e-200) { 0.04 * (high - low) } else { (0.01 * size).max(1e-3) };
    low - margin..high + margin
}

/// A heading as XML can hold it.
fn printable(name: &str) -> String {
    name.chars()
        .take(60)
        .map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c })
        .collect()
}

/// A tick's label, with the digits that tell it from its neighbours.
fn tick(value: f64, range: &Range<f64>) -> String {
    let size = range.start.abs().max(range.end.abs());
    let step = (range.end - range.start) / 6.0;
    let value = if value.abs() < 1e-6 * step { 0.0 } else { value };
    let digits = |number: f64| number.log10().ceil().max(0.0) as usize;
    if (1e-3..1e7).contains(&size) {
        format!("{value:.0$}", digits(1.0 / step))
    } else {
        format!("{value:.0$e}", digits(size / step))
    }
}

/// A tick's label along an input.
fn place(input: &Input<'_>, value: f64, range: &Range<f64>) -> String {
    match input.levels {
        Some(levels) => {
            let level = levels.get(value.round() as usize).filter(|_| (value - value.round()).abs() < 1e-6);
            level.map(|level| printable(level).chars().take(14).collect()).unwrap_or_default()
        }
        None if input.is_date => einkorn_table::written(value, range.end - range.start),
        None => tick(value, range),
    }
}

fn values<'a>(input: &'a Input<'_>, points: &'a Points) -> impl Iterator<Item = f64> {
    points.coordinates().chunks(points.inputs()).map(|point| input.decode(point))
}

/// The point whose inputs are at their medians, or at their commonest levels.
fn typical(model: &Model) -> Vec<f64> {
    let points = model.observations.points();
    let mut point = vec![0.0; points.inputs()];
    for input in model.columns.layout() {
        let mut column: Vec<_> = values(&input, points).collect();
        column.sort_by(f64::total_cmp);
        let commonest = input.levels.and_then(|_| column.chunk_by(PartialEq::eq).max_by_key(|run| run.len()));
        input.encode(commonest.map_or(column[column.len() / 2], |run| run[0]), &mut point);
    }
    point
}

fn panels<'a>(
    model: &'a Model,
    test: Option<&Points>,
    forecast: &dyn Fn(&Points) -> Result<Forecast>,
) -> Result<Vec<Panel<'a>>> {
    let points = model.observations.points();
    let range = |input: &Input<'_>| match input.levels {
        Some(levels) => -0.499..levels.len().max(1) as f64 - 0.501,
        None => around(values(input, points).chain(test.into_iter().flat_map(|test| values(input, test)))),
    };
    // An input matters by the lengthscales that its range spans.
    let parameters = model.parameters.covariance().parameters();
    let weight = |input: &Input<'_>| {
        let end = format!("_{}", input.coordinates.start);
        let own =
            parameters.iter().filter(|(name, _)| name.starts_with("lengthscale") && name.ends_with(&end));
        let Range { start, end } = if input.levels.is_some() { 0.0..1.0 } else { range(input) };
        (end - start) / own.map(|&(_, value)| value).fold(f64::MAX, f64::min)
    };
    let mut inputs: Vec<_> =
        model.columns.layout().into_iter().map(|input| (weight(&input), input)).collect();
    inputs.sort_by(|a, b| b.0.total_cmp(&a.0));

    let typical = typical(model);
    let task_count = model.parameters.noise().len();
    let mut panels = Vec::new();
    let mut coordinates = Vec::new();
    let mut tasks = Vec::new();
    for (_, input) in inputs.into_iter().take(MAX_PANELS) {
        let Range { start, end } = range(&input);
        let along = |step| (start + (end - start) * step as f64 / STEPS as f64).clamp(-1e100, 1e100);
        let xs: Vec<_> = (0..=STEPS).map(along).collect();
        let mut point = typical.clone();
        for (task, x) in (0..task_count).flat_map(|task| xs.iter().map(move |x| (task, x))) {
            input.encode(if input.levels.is_some() { x.round() } else { *x }, &mut point);
            coordinates.extend(&point);
            tasks.push(task);
        }
        panels.push(Panel { input, xs, curves: Vec::new() });
    }
    let all = forecast(&Points::new(typical.len(), coordinates)?.with_tasks(tasks)?)?;
    for (at, (mean, std)) in all.mean.chunks(STEPS + 1).zip(all.std.chunks(STEPS + 1)).enumerate() {
        panels[at / task_count].curves.push(Forecast { mean: mean.to_vec(), std: std.to_vec() });
    }
    Ok(panels)
}

fn edge(curve: &Forecast, side: f64) -> impl DoubleEndedIterator<Item = f64> + ExactSizeIterator {
    curve.mean.iter().zip(&curve.std).map(move |(mean, std)| mean + side * BAND * std)
}

pub fn draw(
    model: &Model,
    test: Option<&Points>,
    forecast: &dyn Fn(&Points) -> Result<Forecast>,
) -> Result<String> {
    let mut svg = String::new();
    render(model, &panels(model, test, forecast)?, &mut svg)
        .map_err(|error| anyhow!("cannot draw the plot: {error}"))?;
    Ok(svg)
}

fn render(
    model: &Model,
    panels: &[Panel<'_>],
    svg: &mut String,
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let points = model.observations.points();
    let targets = model.observations.targets();
    let target = printable(&model.columns.target);
    let across = panels.len().min(if panels.len() == 4 { 2 } else { 3 });
    let down = panels.len().div_ceil(across);
    let (width, height) = if panels.len() == 1 { (860, 500) } else { (440, 320) };
    let root =
        SVGBackend::with_string(svg, (across as u32 * width, down as u32 * height + 40)).into_drawing_area();
    root.fill(&WHITE)?;
    let is_alone = model.columns.inputs.len() == 1;
    let held = if !is_alone { ", with the other inputs at their medians" } else { "" };
    let root = root
        .margin(12, 0, 0, 0)
        .titled(&format!("Mean of {target} and its 95% band{held}"), ("sans-serif", 20))?;
    let bands = panels
        .iter()
        .flat_map(|panel| &panel.curves)
        .flat_map(|curve| edge(curve, -1.0).chain(edge(curve, 1.0)));
    let heights = around(bands.chain(targets.iter().copied()));
    let label_width =
        34 + 7 * tick(heights.start, &heights).len().max(tick(heights.end, &heights).len()) as u32;

    for (number, (Panel { input, xs, curves }, area)) in
        panels.iter().zip(root.split_evenly((down, across))).enumerate()
    {
        let span = xs[0]..xs[STEPS];
        let mut builder = ChartBuilder::on(&area);
        builder.margin(10).margin_right(28).x_label_area_size(42).y_label_area_size(label_width);
        let mut chart = builder.build_cartesian_2d(span.clone(), heights.clone())?;
        (chart
            .configure_mesh()
            .x_labels(if input.is_date { 5 } else { 6 })
            .y_labels(6)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08)))
        .x_label_formatter(&|&x| place(input, x, &span))
        .y_label_formatter(&|&y| tick(y, &heights))
        .label_style(("sans-serif", 15))
        .x_desc(printable(input.name))
        .y_desc(&target)
        .draw()?;
        let colour = |task: usize| COLOURS[task % COLOURS.len()];
        for (task, curve) in curves.iter().enumerate() {
            let along = |side| xs.iter().copied().zip(edge(curve, side));
            chart.draw_series([Polygon::new(
                along(1.0).chain(along(-1.0).rev()).collect::<Vec<_>>(),
                colour(task).mix(0.2),
            )])?;
            let style = colour(task).stroke_width(2);
            let line = chart.draw_series([PathElement::new(along(0.0).collect::<Vec<_>>(), style)])?;
            if curves.len() > 1 && task < COLOURS.len() {
                line.label(format!("task {}", printable(&model.columns.task_name(task))))
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
            }
        }
        let opacity = if is_alone { 0.8 } else { 0.3 };
        let dots =
            values(input, points).zip(targets).zip(points.tasks()).step_by(points.len().div_ceil(MAX_DOTS));
        chart.draw_series(
            dots.map(|((x, &y), &task)| Circle::new((x, y), 2, colour(task).mix(opacity).filled())),
        )?;
        if curves.len() > 1 && number == 0 {
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperRight)
                .background_style(WHITE.mix(0.8))
                .label_font(("sans-serif", 15))
                .draw()?;
        }
    }
    root.present()
}
