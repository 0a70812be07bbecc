//! The picture of a fit. With several inputs, each panel varies one and holds the others at their medians.

use std::ops::Range;

use anyhow::{Result, anyhow};
use einkorn_gp::Points;
use plotters::prelude::*;

use crate::model::Model;
use crate::predict::Forecast;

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
struct Panel {
    input: usize,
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
    let (size, step) = (range.start.abs().max(range.end.abs()), (range.end - range.start) / 6.0);
    let value = if value.abs() < 1e-6 * step { 0.0 } else { value };
    let digits = |number: f64| number.log10().ceil().max(0.0) as usize;
    if (1e-3..1e7).contains(&size) {
        format!("{value:.0$}", digits(1.0 / step))
    } else {
        format!("{value:.0$e}", digits(size / step))
    }
}

fn panels(
    model: &Model,
    test: Option<&Points>,
    forecast: &dyn Fn(&Points) -> Result<Forecast>,
) -> Result<Vec<Panel>> {
    let points = model.observations.points();
    let median = |input| {
        let mut column: Vec<_> = points.column(input).collect();
        *column.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    };
    let medians: Vec<_> = (0..points.inputs()).map(median).collect();
    let range =
        |input| around(points.column(input).chain(test.into_iter().flat_map(|test| test.column(input))));
    // An input matters by the lengthscales that its range spans.
    let weight = |input: usize| {
        let shortest =
            model.parameters.lengthscales().iter().map(|scales| scales[input]).fold(f64::MAX, f64::min);
        (range(input).end - range(input).start) / shortest
    };
    let mut inputs: Vec<_> = (0..points.inputs()).map(|input| (weight(input), input)).collect();
    inputs.sort_by(|a, b| b.0.total_cmp(&a.0));

    let panel = |&(_, input): &(f64, usize)| {
        let Range { start, end } = range(input);
        let xs: Vec<_> = (0..=STEPS)
            .map(|step| (start + (end - start) * step as f64 / STEPS as f64).clamp(-1e100, 1e100))
            .collect();
        let mut coordinates = medians.repeat(xs.len());
        coordinates.chunks_mut(medians.len()).zip(&xs).for_each(|(point, &x)| point[input] = x);
        let line = Points::new(medians.len(), coordinates)?;
        let curves = (0..model.parameters.noise().len())
            .map(|task| forecast(&line.clone().with_tasks(vec![task; xs.len()])?));
        Ok(Panel { input, curves: curves.collect::<Result<_>>()?, xs })
    };
    inputs.iter().take(MAX_PANELS).map(panel).collect()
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
    panels: &[Panel],
    svg: &mut String,
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let (points, targets, target) =
        (model.observations.points(), model.observations.targets(), printable(&model.columns.target));
    let across = panels.len().min(if panels.len() == 4 { 2 } else { 3 });
    let (down, (width, height)) =
        (panels.len().div_ceil(across), if panels.len() == 1 { (860, 500) } else { (440, 320) });
    let root =
        SVGBackend::with_string(svg, (across as u32 * width, down as u32 * height + 40)).into_drawing_area();
    root.fill(&WHITE)?;
    let held = if points.inputs() > 1 { ", with the other inputs at their medians" } else { "" };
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
        (chart.configure_mesh().x_labels(6).y_labels(6).max_light_lines(0).bold_line_style(BLACK.mix(0.08)))
            .x_label_formatter(&|&x| tick(x, &span))
            .y_label_formatter(&|&y| tick(y, &heights))
            .label_style(("sans-serif", 15))
            .x_desc(printable(&model.columns.inputs[*input]))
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
                line.label(format!("task {task}"))
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
            }
        }
        let opacity = if points.inputs() > 1 { 0.3 } else { 0.8 };
        let dots =
            points.column(*input).zip(targets).zip(points.tasks()).step_by(points.len().div_ceil(MAX_DOTS));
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
