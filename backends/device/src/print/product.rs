//! A team's multiply-add into registers.

use einkorn_ir::{Place, Root, Scalar};

use super::function::Body;
use super::literal::scalar_name;
use super::scalar::convert;
use super::view::offset;
use crate::Dialect;
use crate::tiling::{Fragments, element};

impl Body<'_, '_> {
    /// Prints it by outer products, or by matrix instructions where the device has some for these types.
    /// Returns false, with nothing printed, if the sum is in memory or has 16 bits.
    pub(super) fn multiply_add(&mut self, views @ [sum, left, right]: [&Place; 3]) -> bool {
        let plan = self.printer.plan;
        let wide = element(sum);
        let (Root::Scratch(number), Some(tiling), false) = (sum.root, self.tiling_of(sum), wide.is_half())
        else {
            return false;
        };
        let tiling = &plan.storage.tilings[tiling];
        let extents = &plan.storage.pieces[number].extents;
        let matrix = tiling.fragments.is_some() && tiling.fragments == Fragments::of(plan.dialect, views);
        let mut text = self.printer.support.template("ek_outer_products").to_owned();
        if matrix {
            text += self.printer.support.template("ek_matrix_products");
        }

        let sides = [("LEFT", "left", left, ["row", "k"]), ("RIGHT", "right", right, ["k", "column"])];
        for (side, name, view, index) in sides {
            let space = self.space_of_view(view.root);
            let index = index.map(|at| format!("({}){at}", self.printer.offset_type(space)));
            let factor = format!("{name}.data[{}]", offset(name, &index));
            text = text
                .replace(&format!("${side}_VIEW"), &self.printer.type_in(&view.ty, space))
                .replace(&format!("${side}_FACTOR"), &factor)
                .replace(&format!("$WIDE_{side}"), &convert(factor, element(view), wide));
        }
        for (axis, (word, name, slot)) in
            [("ROW", "row", "r"), ("COLUMN", "column", "c")].into_iter().enumerate()
        {
            let spread = &tiling.axes[axis];
            let extent = extents[axis].expect("registers have known extents");
            let exists = if spread.padded || extent < spread.extent {
                format!("{name} < {extent}")
            } else {
                "true".into()
            };
            text = text
                .replace(&format!("${word}_OF_SLOT"), &spread.index(slot))
                .replace(&format!("${word}_OF_WAVE"), &spread.corner)
                .replace(&format!("${word}_EXISTS"), &exists)
                .replace(&format!("${word}S"), &spread.slots.to_string());
        }
        self.printer.products += 1;
        let number = self.printer.products.to_string();
        let text = text
            .replace(
                "$FMA",
                if wide == Scalar::F32 && plan.dialect != Dialect::OpenCl { "fmaf" } else { "fma" },
            )
            .replace("$DEPTH", if element(left).is_half() { "4" } else { "1" })
            .replace("$E", scalar_name(element(left)))
            .replace("$S", scalar_name(wide))
            .replace("$N", &number);
        self.printer.own_code(&text);

        let kind = if matrix { "matrix" } else { "outer" };
        let views = views.map(|view| self.place(view));
        self.lines.push(format!("ek_{kind}_products_{number}({});", views.join(", ")));
        true
    }
}
