//! The readers of extended XYZ and of LAMMPS' data and dump files.

use einkorn_snap::{Atom, Cell, Error, Potential, Reader, Result, Structure, Text};
use einkorn_test_support::seeded;
use proptest::prelude::*;

use crate::samples::{Sample, assert_near, damaged, parse};

const XYZ: &str = "2
Lattice=\"4 0 0 1 5 0 0.5 -1 6\" Properties=species:S:1:pos:R:3:vel:R:3:masses:R:1 pbc=\"T T T\"
W 0.5 1 1.5 1 2 3 183.84
Be 6.5 1 -3 0 0 -1 9.0
";

const DATA: &str = "2 atoms, as a title

2 atoms
2 atom types
-1 3 xlo xhi
0 5 ylo yhi # a comment
0 6 zlo zhi
1 0.5 -1 xy xz yz

Masses

1 9.0
2 183.84

Pair Coeffs # zero

1
2

Atoms # atomic

7 1 3 0 3 1 0 -1
3 2 0.5 1 1.5 0 0 0

Velocities

7 0 0 -1
3 1 2 3
";

const DUMP: &str = "ITEM: TIMESTEP
10
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS xy xz yz pp pp pp
-1 4.5 1
-1 5 0.5
0 6 -1
ITEM: ATOMS id type mass x y z ix iy iz vx vy vz
7 1 9.0 3 0 3 1 0 -1 0 0 -1
3 2 183.84 0.5 1 1.5 0 0 0 1 2 3
";

fn reader() -> Reader {
    Reader::new(&Potential::find("WBe_Wood_PRB2019").unwrap())
}

fn read(text: &str) -> Result<Structure> {
    reader().parse(&Text::new("s", text))
}

fn expected() -> Structure {
    let atom = |symbol, position, velocity, mass| {
        let mut atom = Atom::new(symbol, position);
        (atom.velocity, atom.mass) = (velocity, Some(mass));
        atom
    };
    let cell = Cell::new([[4.0, 0.0, 0.0], [1.0, 5.0, 0.0], [0.5, -1.0, 6.0]], [true; 3]).unwrap();
    Structure::new(
        cell,
        vec![
            atom("W", [0.5, 1.0, 1.5], [1.0, 2.0, 3.0], 183.84),
            atom("Be", [6.5, 1.0, -3.0], [0.0, 0.0, -1.0], 9.0),
        ],
    )
}

#[test]
fn every_spelling_gives_the_same_structure() {
    let vectors = "4 0 0 avec\n1 5 0 bvec\n0.5 -1 6 cvec\n0 0 0 abc origin\n";
    let spellings = [
        XYZ.to_owned(),
        XYZ.replace(
            "Lattice=\"4 0 0 1 5 0 0.5 -1 6\"",
            "note=\"pbc=\\\"F\\\"\" bare lattice = [[4,0,0], [1,5,0], [0.5,-1,6]]",
        ),
        XYZ.replace("\"T T T\"", "{True, true, T}").replace('"', "'"),
        XYZ.replace(" pbc=\"T T T\"", "")
            .replace("species:S:1", "tags:I:2:Z:I:1")
            .replace("W ", "0 0 74 ")
            .replace("Be ", "0 0 4 "),
        XYZ.replace("183.84", "183.84 undeclared").replace("Be", "BE"),
        format!("1\nan earlier frame\nW 0 0 0\n{XYZ}\n\n"),
        XYZ.replace("vel", "velo").replace("pbc", "lattice=bcc pbc"),
        DUMP.to_owned(),
        format!(
            "ITEM: UNITS\nreal\nITEM: TIME\n0.5\n{DUMP}{}",
            DUMP.replace("-1\n3", "-1e-3\n3").replace("1 2 3\n", "1e-3 2e-3 3e-3\n")
        ),
        DUMP.replace("x y z ix iy iz", "xu yu zu a b c").replace("3 0 3 1", "6.5 1 -3 1"),
        DUMP.replace("id type", "id element").replace("7 1", "7 Be").replace("3 2", "3 W"),
        DUMP.replace("xy xz yz", "abc origin")
            .replace("-1 4.5 1\n-1 5 0.5\n0 6 -1", "4 0 0 -1\n1 5 0 0\n0.5 -1 6 0"),
        DATA.to_owned(),
        DATA.replace("a title", "units = real").replace("0 0 -1\n3 1 2 3", "0 0 -1e-3\n3 1e-3 2e-3 3e-3"),
        DATA.replace("2 atoms, as a title", "2").replace(" # atomic", ""),
        DATA.replace("# atomic", "# full")
            .replace("7 1 3", "7 9 1 0.0 3")
            .replace("3 2 0.5", "3 9 2 0.0 0.5"),
        DATA.replace("Masses", "Atom Type Labels\n\n1 Be\n2 heavy\n\nMasses")
            .replace("7 1 3", "7 Be 3")
            .replace("2 183", "heavy 183"),
        DATA.replace(&DATA[DATA.find("-1 3").unwrap()..DATA.find("\nMasses").unwrap()], vectors),
    ];
    for text in spellings {
        for text in [text.clone(), text.replace('\n', " \r\n").replace(' ', " \t"), text.replace('\n', "\r")]
        {
            assert_eq!(read(&text).unwrap(), expected(), "for {text}");
            assert_eq!(read(text.trim_end()).unwrap(), expected(), "for {text}");
        }
        let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &wide).unwrap();
        assert_eq!(reader().read(&file).unwrap(), expected());
        assert_eq!(reader().parse(&Text::new("s", wide)).unwrap(), expected());
    }
}

#[test]
fn ase_momenta_become_velocities() {
    let atoms =
        read("1\npbc=F Properties=species:S:1:pos:R:3:momenta:R:3\nW 0 0 0 183.84 0 0").unwrap().atoms;
    assert_near(&atoms[0].velocity, &[98.22694788, 0.0, 0.0], 1e-15, "with the standard weight");
    assert_near(
        &read(&XYZ.replace("vel", "momenta")).unwrap().atoms[1].velocity,
        &[0.0, 0.0, -98.22694788 / 9.0],
        1e-15,
        "with a mass",
    );
    let both = |velocity| {
        read(&format!(
            "1\npbc=F Properties=species:S:1:pos:R:3:vel:R:3:momenta:R:3\nW 0 0 0 {velocity} 0 0 183.84 0 0"
        ))
    };
    assert_eq!(both(98.2269).unwrap().atoms[0].velocity, [98.2269, 0.0, 0.0]);
    assert!(
        both(9.82269).unwrap_err().to_string().contains("line 3: the velocity and the momentum disagree")
    );
}

#[test]
fn options_supply_what_a_file_leaves_out() {
    let mut reader = reader();
    (reader.elements, reader.periodic) = (Some(vec!["W".into(), "Be".into()]), Some([true, true, false]));
    let slab = reader.parse(&Text::new("s", DATA.replace("1 9.0\n2 183.84", "1 1.0\n2 1.0"))).unwrap();
    assert_eq!(
        (&*slab.atoms[1].symbol, slab.atoms[1].position, slab.cell.periodic()),
        ("W", [7.0, 0.0, 3.0], [true, true, false])
    );
    let dump = reader.parse(&Text::new("s", XYZ.replace("W ", "1 ").replace("Be ", "2 "))).unwrap();
    assert_eq!([&dump.atoms[0].symbol, &dump.atoms[1].symbol], ["W", "Be"]);
    assert_eq!(read(&DATA.replace("9.0", "9.0 # W")).unwrap().atoms[1].symbol, "W");

    let mut reader = self::reader();
    reader.frame = 0;
    reader.periodic = Some([false; 3]);
    let killed = Text::new("s", format!("1\nit's [free] text\nBe 1 2 3\n{}", &XYZ[..110]));
    assert_eq!(
        reader.parse(&killed).unwrap(),
        Structure::new(Cell::OPEN, vec![Atom::new("Be", [1.0, 2.0, 3.0])])
    );
}

#[test]
fn elements_that_contradict_the_file_are_refused() {
    let mut reader = reader();
    reader.elements = Some(vec!["W".into(), "Be".into()]);
    let texts = [
        (DATA.to_owned(), "mass in the file it is `Be`"),
        (DATA.replace("9.0", "63.546"), "mass in the file it is `Cu`"),
        (DATA.replace("9.0", "1 # Be"), "name in the file it is `Be`"),
        (DUMP.to_owned(), "mass in the file it is `Be`"),
        (DUMP.replace("mass", "element").replace("9.0", "Be"), "name in the file it is `Be`"),
        (XYZ.replace("W ", "2 "), "mass in the file it is `W`"),
    ];
    for (text, cause) in texts {
        let message = reader.parse(&Text::new("s", text)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn what_lammps_writes_for_an_unnamed_type_is_no_element() {
    let potential =
        parse("3 2\nW 0.5 1\n0\n0\nH 0.5 1\n0\n0\nC 0.5 1\n0\n0\n", "rcutfac 2\ntwojmax 0\n").unwrap();
    let symbols = |text: &str, elements: Option<[&str; 2]>| -> Result<String> {
        let mut reader = Reader::new(&potential);
        reader.elements = elements.map(|names| names.map(str::to_owned).into());
        let atoms = reader.parse(&Text::new("s", text))?.atoms;
        Ok(atoms.into_iter().map(|atom| atom.symbol).collect())
    };
    let numbered = "2\npbc=F Properties=species:S:1:pos:R:3\n1 0 0 0\n1 2 0 0\n";
    let dump = DUMP.replace("mass", "element").replace("9.0", "C").replace("183.84", "C");
    for (text, named) in [(numbered, "WW"), (&dump, "CW")] {
        assert!(symbols(text, None).unwrap_err().to_string().contains("`--elements`"));
        assert_eq!(symbols(text, Some(["W", "C"])).unwrap(), named);
    }
    assert_eq!(symbols(&numbered.replace("species:S", "Z:I"), None).unwrap(), "HH");
    assert_eq!(symbols(&numbered.replace("1 2 0", "74 2 0"), None).unwrap(), "HW");
    assert_eq!(symbols(&dump.replace("1 C", "1 W"), None).unwrap(), "CW");
}

#[test]
fn a_dump_may_have_fractions_of_its_cell() {
    let text = DUMP.replace("x y z", "xs ys zs").replace("0.5 1 1.5", "0.25 0.5 1");
    assert_eq!(read(&text).unwrap().atoms[0].position, [1.0, 1.5, 6.0]);
}

#[test]
fn each_mask_fixes_atoms() {
    for (property, flags, fixed) in [
        ("move_mask:L:1", "F", [true; 3]),
        ("move_mask:I:1", "1", [false; 3]),
        ("move_mask:L:3", "T F T", [false, true, false]),
        ("selective_dynamics:L:3", "False False True", [true, true, false]),
        ("fixed:L:1", "T", [true; 3]),
    ] {
        let text = format!("1\npbc=F Properties=species:S:1:{property}:pos:R:3\nW {flags} 0 0 0\n");
        assert_eq!(read(&text).unwrap().atoms[0].fixed, fixed, "{property}");
    }
}

#[test]
fn a_cut_coordinate_is_refused() {
    let text = "3\npbc=F\nW 0 0 1.500000\nW 0 0 4.250000\nW 0 0 7.125000";
    assert_eq!(read(text).unwrap().atoms[2].position[2], 7.125);
    assert!(
        read(&text[..text.len() - 4]).unwrap_err().to_string().contains("line 5: the file seems cut off")
    );
}

#[test]
fn each_mistake_is_named_with_its_file_and_line() {
    let mistakes = [
        (XYZ, "2\n", "3\n", "line 4: the file ends after 2 of the 3 atoms"),
        (XYZ, "2\n", "1\n", "line 4: expected the end of the file or a new frame after 1 atoms"),
        (XYZ, "2\n", "99999999999\n", "line 1: there must be 1 to"),
        (XYZ, "Be", "Xe", "line 4: unknown element `Xe`: the potential has W, Be"),
        (XYZ, "6.5", "NaN", "line 4: a coordinate must be a finite number"),
        (XYZ, "6.5", "1e10", "line 4: a coordinate must be finite, and at most"),
        (XYZ, " 9.0", "", "line 4: an atom needs 8 columns, but this line has 7"),
        (XYZ, "9.0", "0", "line 4: the mass must be above 0"),
        (XYZ, "-1 6", "-1 0", "line 2: the cell is flat"),
        (XYZ, "1 5 0", "8 0 0", "line 2: the cell is flat"),
        (XYZ, "-1 6", "-1", "line 2: `Lattice` needs 9 numbers"),
        (XYZ, "Lattice", "Cell", "line 2: a periodic structure needs `Lattice`"),
        (XYZ, "T T T\"", "T T T", "line 2: the value of `pbc` has no closing quote"),
        (XYZ, "pos:R:3", "pos:R:2", "line 2: the property `pos` needs 3"),
        (XYZ, "Be", "2", "line 4: 2 is the atomic number of none of W, Be; if it is a type"),
        (XYZ, XYZ, "1\n Atoms. Timestep: 0\nW 0 0 0\n", "line 2: the frame has no cell"),
        (XYZ, XYZ, "1\n Atoms. Timestep: 0 pbc=F\n4 0 0 0\n", "line 3: the file does not say which element"),
        (DUMP, " pp pp pp", "", "line 5: the box does not say which axes are periodic"),
        (DUMP, "\n2\n", "\n3\n", "line 11: the file ends after 2 of the 3 atoms"),
        (DUMP, "\n2\n", "\n1\n", "line 11: expected an item"),
        (DUMP, " x y", " q y", "line 9: the columns lack the coordinates"),
        (DUMP, "mass", "q", "line 10: the file does not say which element the type 1 is"),
        (DUMP, "3 2 183", "7 2 183", "line 11: the id 7 is given twice"),
        (DATA, "a title", "units = si", "line 1: the units are `si`"),
        (DATA, "3 1 2 3\n", "", "line 27: the section `Velocities` needs 2 rows, but has 1"),
        (DATA, "3 1 2 3", "7 1 2 3", "line 28: no atom has the id 7, or"),
        (DATA, "3 2 0.5", "7 2 0.5", "line 23: the id 7 is given twice"),
        (DATA, "3 2 0.5", "3 3 0.5", "line 23: `3` is not one of the 2 atom types"),
        (DATA, "3 2 0.5", "3 2 nan", "line 23: a coordinate must be a finite number"),
        (DATA, "1.5 0 0 0", "1.5 0", "line 23: an atom of the style `atomic` has 5 columns"),
        (DATA, "9.0", "63.546", "line 22: by its mass the type 1 is `Cu`"),
        (DATA, "9.0", "2.5", "line 22: the file does not say which element the type 1 is"),
        (DATA, "0 6 zlo", "6 6 zlo", "line 7: the cell is flat"),
        (
            DATA,
            "0 6 zlo zhi",
            "",
            "line 8: it is not XYZ or a dump, and as a data file its header lacks the cell's bounds",
        ),
        (DATA, "Velocities", "Speeds", "line 25: unknown section `Speeds`"),
    ];
    for (text, right, wrong, cause) in mistakes {
        let message = read(&text.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("s, {cause}")), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(4, 500))]

    #[test]
    fn a_written_frame_reads_back(seed: u64) {
        let sample = Sample::new(seed);
        let forces = [[0.5; 3]; 125];
        let mut structure = sample.structure.clone();
        structure.draw_velocities(300.0, seed).unwrap();
        structure.atoms.iter_mut().for_each(|atom| atom.mass = Some(2.5));
        structure.atoms[0].fixed[1] = seed % 3 == 0;
        let text = structure.to_xyz(forces.get(..structure.atoms.len()).filter(|_| seed % 2 == 0), &[("step", 3.0)]).unwrap();
        prop_assert_eq!(Reader::new(sample.model().potential()).parse(&Text::new("s", text)).unwrap(), structure);
    }

    #[test]
    fn a_dump_comes_in_the_order_of_its_ids(ids in prop::collection::vec(prop_oneof![0..200_u64, any::<u64>(), Just(u64::MAX)], 1..12)) {
        let head = format!("ITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS pp pp pp\n{}", ids.len(), "0 20\n".repeat(3));
        let rows: String = ids.iter().enumerate().map(|(row, id)| format!("{id} W {row} 0 0\n")).collect();
        let mut sorted: Vec<_> = ids.iter().zip(0_u8..).collect();
        sorted.sort();
        sorted.dedup_by_key(|pair| pair.0);
        match read(&format!("{head}ITEM: ATOMS id element x y z\n{rows}")) {
            Ok(found) => prop_assert!(found.atoms.len() == ids.len() && found.atoms.iter().map(|atom| atom.position[0]).eq(sorted.iter().map(|pair| f64::from(pair.1)))),
            Err(error) => prop_assert!(sorted.len() < ids.len() && error.to_string().contains("given twice"), "{error}"),
        }
    }

    #[test]
    fn damage_is_read_or_refused_at_a_line(place: usize, removed in 0..9_usize, inserted in "[0-9 \n#=:\"\\[\\\\AÅe-]{0,3}", format in 0..3_usize) {
        match reader().parse(&damaged([XYZ, DATA, DUMP][format], place, removed, &inserted)) {
            Ok(structure) => prop_assert!(matches!(structure.atoms.len(), 1 | 2)),
            Err(error) => prop_assert!(matches!(error, Error::Syntax { line: 1..=32, .. }), "{error}"),
        }
    }
}
