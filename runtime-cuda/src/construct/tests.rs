//! The data rules, on the emulator, where a test can read and write device memory as a kernel would.

use std::cell::Cell;

use super::*;
use crate::error::Text;
use crate::flags::Flags;

const TO_FROM: Flags = Flags::TO.union(Flags::FROM);

/// Never freed, so that no test finds data that another left present.
fn cells(values: &[usize]) -> &'static [Cell<usize>] {
    Cell::from_mut(values.to_vec().leak()).as_slice_of_cells()
}

fn named(cells: &[Cell<usize>]) -> Variable {
    Variable::new(Text::of(c"a"), cells.as_ptr() as usize, size_of_val(cells))
}

fn start(cells: &[Cell<usize>]) -> usize {
    cells.as_ptr() as usize
}

fn open() -> Construct {
    Construct::new(Site::Line(Text::of(c"a.c"), 7), Records::default())
}

fn directive<T>(clauses: impl FnOnce(&mut Construct) -> Result<T>) -> T {
    let mut construct = open();
    let result = clauses(&mut construct).unwrap();
    construct.end().unwrap();
    result
}

fn map(construct: &mut Construct, flags: Flags, cells: &[Cell<usize>]) -> Result {
    construct.map(flags, named(cells), start(cells))
}

fn cell_at(address: usize) -> &'static Cell<usize> {
    // SAFETY: the tests pass the aligned address of present data, which the emulator keeps in host memory.
    unsafe { &*(address as *const Cell<usize>) }
}

fn on_device(cells: &[Cell<usize>]) -> Option<&'static Cell<usize>> {
    directive(|construct| construct.present_address(Flags::IF_PRESENT, named(cells))).map(cell_at)
}

#[test]
fn data_obeys_every_clause_of_the_construct_that_creates_and_frees_it() {
    let a = cells(&[1, 2, 3]);
    directive(|construct| {
        map(construct, Flags::empty(), a)?;
        map(construct, Flags::FROM, &a[2..])?;
        map(construct, Flags::TO, &a[1..])?;
        assert_eq!(on_device(a).unwrap().get(), usize::from_ne_bytes([0x5A; 8]));
        on_device(&a[2..]).unwrap().update(|value| value * 10);
        Ok(())
    });
    assert_eq!((a[0].get(), a[2].get()), (1, 30));
    assert!(on_device(a).is_none());
}

#[test]
fn present_data_moves_only_under_always() {
    let a = cells(&[1]);
    directive(|construct| construct.enter(Flags::TO, named(a), start(a)));
    a[0].set(2);
    directive(|construct| map(construct, TO_FROM | Flags::ZERO, a));
    assert_eq!((a[0].get(), on_device(a).unwrap().get()), (2, 1));
    directive(|construct| map(construct, Flags::FROM | Flags::ALWAYS, a));
    assert_eq!(a[0].get(), 1);
}

#[test]
fn only_the_one_count_lets_an_exit_reach_structured_data() {
    let a = cells(&[1]);
    directive(|outer| {
        map(outer, TO_FROM | Flags::ZERO, a)?;
        directive(|construct| construct.exit(Flags::FINALIZE, named(a)));
        on_device(a).unwrap().set(5);
        directive(|construct| construct.exit(Flags::FINALIZE | Flags::ONE_COUNT, named(a)));
        assert!(on_device(a).is_none());
        Ok(())
    });
    assert_eq!(a[0].get(), 1);
}

#[test]
fn the_one_count_changes_once_for_all_the_members_of_a_structure() {
    let a = cells(&[1, 2]);
    let parts = [a, &a[..1], &a[1..]];
    directive(|it| parts.iter().try_for_each(|part| it.enter(Flags::ONE_COUNT, named(part), start(a)).map(drop)));
    directive(|construct| construct.exit(Flags::ONE_COUNT, named(&a[1..])));
    assert!(on_device(a).is_none());
}

#[test]
fn absent_and_partly_present_data_are_told_apart() {
    let (a, mut construct) = (cells(&[0; 8]), open());
    assert!(map(&mut construct, Flags::PRESENT, a).unwrap_err().to_string().starts_with("`a` is not present"));
    map(&mut construct, Flags::PRESENT, &a[..0]).unwrap();
    map(&mut construct, Flags::TO, &a[2..4]).unwrap();
    let message = map(&mut construct, Flags::TO, &a[3..]).unwrap_err().to_string();
    assert!(message.contains("only partly present") && message.contains("a.c:7"), "{message}");
    assert!(construct.map(Flags::TO, Variable::new(Text::of(c"a"), start(a), -8isize as usize), 0).is_err());
    construct.end().unwrap();
}

#[test]
fn a_pointer_leads_to_the_section_that_the_innermost_construct_mapped_from_it() {
    let a = cells(&[10, 11, 12, 13, 14]);
    let element = |construct: &mut Construct, index: usize| {
        let base = construct.device_address(Flags::PRESENT, Text::of(c"a"), start(a), &[])?;
        Ok(cell_at(base.wrapping_add(index * size_of::<usize>())).get())
    };
    directive(|construct| construct.enter(Flags::TO, named(&a[1..2]), start(a)));
    assert_eq!(directive(|construct| element(construct, 1)), 11);
    assert_eq!(directive(|it| it.map(Flags::TO, named(&a[3..]), start(a)).and_then(|()| element(it, 4))), 14);
}

#[test]
fn an_implicit_mapping_uses_a_present_part_as_it_is() {
    let a = cells(&[1, 2, 3]);
    directive(|construct| {
        construct.map(Flags::TO, named(&a[1..]), start(a))?;
        let first = construct.map_implicitly(TO_FROM, named(a), &[])?;
        assert_eq!(cell_at(first + size_of::<usize>()).replace(9), 2);
        Ok(())
    });
    assert_eq!(a[1].get(), 2);
}

#[test]
fn implicit_aliases_share_one_copy_or_are_refused() {
    let (a, mut construct) = (cells(&[1, 2, 3]), open());
    let first = construct.map_implicitly(Flags::TO, named(&a[..2]), &[]).unwrap();
    assert_eq!(construct.map_implicitly(TO_FROM, named(&a[..2]), &[]), Ok(first));
    assert!(construct.map_implicitly(TO_FROM, named(&a[1..]), &[]).is_err());
    cell_at(first).set(8);
    construct.end().unwrap();
    assert_eq!(a[0].get(), 8);
}

#[test]
fn an_update_of_part_of_a_descriptor_leaves_it_attached() {
    let target = cells(&[0]);
    let holder = cells(&[1, start(target), 4, 2]);
    directive(|construct| {
        map(construct, TO_FROM, holder)?;
        map(construct, Flags::TO, target)?;
        construct.attach_until_end(named(&holder[1..3]), &[])?;
        holder[3].set(3);
        construct.update(Flags::TO, named(&holder[2..]))?;
        construct.update(Flags::TO, named(&holder[..2]))?;
        construct.update(Flags::FROM, named(holder))?;
        assert_eq!(on_device(&holder[1..]).unwrap().get(), on_device(target).unwrap().as_ptr() as usize);
        Ok(())
    });
    assert_eq!(holder, cells(&[1, start(target), 4, 3]));
}

#[test]
fn a_second_asynchronous_reduction_starts_from_the_first_one() {
    let sum = cells(&[1]);
    for _ in 0..2 {
        directive(|construct| {
            construct.set_queue(41)?;
            cell_at(construct.result(named(sum))?).update(|value| value * 3);
            Ok(())
        });
    }
    directive(|construct| construct.wait(Some(41)));
    assert_eq!(sum[0].get(), 9);
}

#[test]
fn data_is_not_copied_out_and_freed_under_a_kernel_that_uses_it() {
    let a = cells(&[1]);
    directive(|outer| {
        map(outer, TO_FROM, a)?;
        directive(|construct| {
            construct.set_queue(42)?;
            let address = construct.device_address(Flags::PRESENT, Text::of(c"a"), start(a), &[])?;
            let stream = construct.launch(8, Dimensions::default(), Dimensions::default())?;
            crate::backend::backend().call(stream, Box::new(move || cell_at(address).set(2)))
        });
        Ok(())
    });
    assert_eq!(a[0].get(), 2);
}

#[test]
fn a_synchronous_kernel_waits_for_its_data_to_arrive() {
    let a = cells(&[7, 8]);
    directive(|construct| construct.set_queue(43).and_then(|()| construct.enter(Flags::TO, named(a), start(a))));
    let address = directive(|construct| construct.device_address(Flags::PRESENT, Text::of(c"a"), start(a), &[]));
    assert_eq!(cell_at(address).get(), 7);
}

#[test]
fn of_two_sections_in_one_construct_a_pointer_leads_to_the_one_it_points_into() {
    let a = cells(&[7, 8]);
    let first = directive(|construct| {
        a.chunks(1).try_for_each(|section| construct.map(Flags::TO, named(section), start(a)))?;
        Ok(cell_at(construct.device_address(Flags::PRESENT, Text::of(c"a"), start(a), &[])?).get())
    });
    assert_eq!(first, 7);
}

#[test]
fn only_a_pointer_that_may_be_an_end_leads_to_the_data_before_it() {
    let a = cells(&[7, 8, 9]);
    directive(|construct| {
        map(construct, Flags::TO, &a[..2])?;
        let mut address =
            |flags, index: usize| construct.device_address(flags, Text::of(c"a"), start(&a[index..]), &[]);
        assert_eq!(address(Flags::MAY_BE_END, 2)? - address(Flags::empty(), 0)?, 2 * size_of::<usize>());
        assert_eq!(address(Flags::empty(), 2)?, start(&a[2..]));
        Ok(())
    });
}

#[test]
fn a_disabled_construct_only_preserves() {
    let a = cells(&[1]);
    directive(|construct| {
        construct.enabled = false;
        construct.preserve(named(a).span);
        a[0].set(2);
        map(construct, Flags::PRESENT, a)
    });
    assert_eq!(a[0].get(), 1);
}
