//! Pointers, references and arguments as other names for the elements of a variable.

use super::number::Number;
use super::values::Values;
use crate::analysis::{is_place, library_name};
use crate::check::route::Route;
use crate::ir::{BinaryOp, Expr, ExprKind, Layout, Type, UnaryOp, VariableId};

#[derive(Clone)]
pub struct Place<'a> {
    pub root: VariableId,
    pub members: Vec<&'a str>,
    pub subscripts: Vec<Option<Number>>,
}

/// An object if it has no axes, and otherwise an array that starts at the place.
#[derive(Clone)]
pub struct View<'a> {
    place: Place<'a>,
    axes: Vec<Axis>,
}

#[derive(Clone, Copy)]
struct Axis {
    /// The subscript of the place that it moves; `None` for a pointer to a lone object.
    along: Option<usize>,
    lower: Option<Number>,
    stride: Option<Number>,
}

fn apply(left: Option<Number>, op: BinaryOp, right: Option<Number>) -> Option<Number> {
    left?.apply(op, right?)
}

fn constant(value: i32) -> Option<Number> {
    Some(Number::constant(value))
}

impl Axis {
    fn pointer(along: Option<usize>) -> Self {
        Self { along, lower: constant(0), stride: constant(1) }
    }
}

impl<'a> View<'a> {
    fn advance(&mut self, axis: Axis, subscript: Option<Number>) {
        let distance = apply(apply(subscript, BinaryOp::Subtract, axis.lower), BinaryOp::Multiply, axis.stride);
        if let Some(at) = axis.along {
            self.place.subscripts[at] = apply(self.place.subscripts[at], BinaryOp::Add, distance);
        }
    }

    /// An axis that gets no subscript may have any.
    fn at(mut self, members: &[&'a str], subscripts: Vec<Option<Number>>) -> Place<'a> {
        let mut subscripts = subscripts.into_iter();
        for axis in std::mem::take(&mut self.axes) {
            self.advance(axis, subscripts.next().flatten());
        }
        self.place.members.extend(members);
        self.place.subscripts.extend(subscripts);
        self.place
    }
}

impl<'a> Values<'a> {
    /// Where a designator leads, through any view that it starts from.
    pub fn locate(&mut self, root: VariableId, designator: Option<&'a Expr>) -> Place<'a> {
        let Route { members, subscripts } = designator.map(Route::of).unwrap_or_default();
        let subscripts = subscripts.into_iter().map(|each| each.map_or(constant(0), |it| self.evaluate(it))).collect();
        match self.views.get(&root) {
            Some(view) => view.clone().at(&members, subscripts),
            None => Place { root, members, subscripts },
        }
    }

    /// What a variable of the type names when it is given the value.
    pub fn view(&mut self, ty: &Type, value: &'a Expr) -> Option<View<'a>> {
        let are_alike = |one: &Type, other: &Type| {
            one.plain() == other.plain() || [one, other].iter().any(|ty| *ty.plain() == Type::Unknown)
        };
        match ty.shape() {
            Some(shape) if shape.layout == Layout::Fixed && !ty.is_reference() => None,
            Some(_) => self.array(value),
            None if ty.is_reference() && ty.is_array() => self.array(value),
            None if ty.is_reference() => self.object(value),
            None if ty.is_pointer() && are_alike(ty.element()?, value.ty.element()?) => self.array(value),
            None => None,
        }
    }

    fn object(&mut self, designator: &'a Expr) -> Option<View<'a>> {
        let root = designator.root().filter(|_| is_place(designator))?;
        Some(View { place: self.locate(root, Some(designator)), axes: Vec::new() })
    }

    fn array(&mut self, value: &'a Expr) -> Option<View<'a>> {
        match &value.kind {
            ExprKind::Variable(id) if let Some(view) = self.views.get(id).filter(|it| !it.axes.is_empty()) => {
                Some(view.clone())
            }
            _ if is_place(value) => self.whole(value),
            ExprKind::Unary(UnaryOp::AddressOf, designator) => self.address(designator),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), base, offset) if offset.ty.is_arithmetic() => {
                let mut view = self.array(base)?;
                view.advance(*view.axes.first()?, apply(constant(0), *op, self.evaluate(offset)));
                Some(view)
            }
            _ => self.reshaped(library_name(value)?, &value.operands()),
        }
    }

    fn whole(&mut self, designator: &'a Expr) -> Option<View<'a>> {
        // Any one unknown will do for a bound that the program does not state, as only differences count.
        let unstated = Expr::literal("(lower bound)");
        let lowers = match designator.ty.shape() {
            Some(shape) => {
                shape.dimensions.iter().map(|it| self.evaluate(it.lower.as_ref().unwrap_or(&unstated))).collect()
            }
            None => vec![designator.ty.element().map(|_| constant(0))?],
        };
        let mut view = self.object(designator)?;
        for lower in lowers {
            view.axes.push(Axis { lower, ..Axis::pointer(Some(view.place.subscripts.len())) });
            view.place.subscripts.push(lower);
        }
        Some(view)
    }

    fn address(&mut self, designator: &'a Expr) -> Option<View<'a>> {
        let place = self.object(designator)?.place;
        let axis = match &designator.kind {
            ExprKind::Index { base, .. } | ExprKind::Element { array: base, .. } => *self.array(base)?.axes.first()?,
            _ => Axis::pointer(None),
        };
        Some(View { place, axes: vec![Axis { lower: constant(0), ..axis }] })
    }

    /// The functions by which Fortran passes arrays.
    fn reshaped(&mut self, function: &str, operands: &[&'a Expr]) -> Option<View<'a>> {
        let (source, rest) = operands.split_first()?;
        let mut view = self.array(source)?;
        let (first, axes) = (*view.axes.first()?, std::mem::take(&mut view.axes));
        match function {
            "pl::first" => view.axes.push(Axis { lower: constant(0), ..first }),
            "pl::rebased" => view
                .axes
                .extend(axes.iter().zip(rest).map(|(axis, lower)| Axis { lower: self.evaluate(lower), ..*axis })),
            "pl::view" => {
                let mut stride = first.stride;
                for bounds in rest {
                    let [lower, upper] = [0, 1].map(|at| self.evaluate(bounds.operands().get(at)?));
                    view.axes.push(Axis { lower, stride, ..first });
                    let extent = apply(apply(upper, BinaryOp::Subtract, lower), BinaryOp::Add, constant(1));
                    stride = apply(stride, BinaryOp::Multiply, extent);
                }
            }
            "pl::section" => {
                for (axis, selector) in axes.into_iter().zip(rest) {
                    let range = if selector.ty.is_arithmetic() { vec![*selector] } else { selector.operands() };
                    view.advance(axis, self.evaluate(range.first()?));
                    let step = range.get(2).map_or(constant(1), |step| self.evaluate(step));
                    let stride = apply(axis.stride, BinaryOp::Multiply, step);
                    view.axes.extend((range.len() > 1).then_some(Axis { lower: constant(1), stride, ..axis }));
                }
            }
            _ => return None,
        }
        Some(view)
    }
}
