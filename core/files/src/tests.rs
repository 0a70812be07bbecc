use super::*;

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn only_a_commit_changes_the_destination() -> io::Result<()> {
    for create in [AtomicFile::new, AtomicFile::partial, AtomicFile::under_lock] {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("a.txt");
        fs::write(&path, "old")?;
        let usual = path.metadata()?.permissions();
        create(&path)?.write_all(b"dropped")?;
        let mut file = create(&path)?;
        file.write_all(b"new")?;
        assert_eq!(fs::read(&path)?, b"old");
        file.commit()?.write_all(b"er")?;
        assert_eq!(fs::read(&path)?, b"newer");
        assert_eq!(path.metadata()?.permissions(), usual);
        assert_eq!(names(folder.path()), ["a.txt"]);
    }
    Ok(())
}

#[test]
fn a_failed_commit_leaves_nothing() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    write_whole(&folder.path().join("taken/inner"), b"kept")?;
    assert!(write_whole(&folder.path().join("taken"), b"lost").is_err());
    assert_eq!(names(folder.path()), ["taken"]);
    Ok(())
}

#[test]
fn the_second_of_two_new_files_is_given_back() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a".repeat(255));
    let mut second = AtomicFile::new(&path)?;
    second.write_all(b"second")?;
    assert!(AtomicFile::new(&path)?.commit_new().is_ok());
    let (error, second) = second.commit_new().unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::AlreadyExists);
    assert_eq!(fs::read(&path)?, b"");
    assert_eq!(fs::read(second.keep()?)?, b"second");
    Ok(())
}

#[test]
fn what_a_killed_writer_leaves_has_a_known_name() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.txt");
    AtomicFile::under_lock(&path)?.keep()?;
    AtomicFile::under_lock(&path)?.keep()?;
    assert_eq!(names(folder.path()), ["a.txt.draft"]);
    let partial = AtomicFile::partial(&path)?.keep()?;
    assert_eq!(partial.with_extension("").with_extension("txt"), path);
    assert_eq!(partial.extension().unwrap(), "partial");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_replaces_an_old_one() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let link = folder.path().join("link");
    for target in ["first", "second"].map(Path::new) {
        symlink(target, &link)?;
        assert_eq!(link.read_link()?, target);
    }
    assert_eq!(names(folder.path()), ["link"]);
    Ok(())
}
