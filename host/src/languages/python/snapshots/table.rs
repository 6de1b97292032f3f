//! The packages that a snapshot may hold, and what their import depends on.

use std::sync::LazyLock;

use regex::Regex;

pub(super) struct Package {
    /// One of `_REHEARSALS` in the guest's `rehearsals.py`.
    pub module: &'static str,
    /// What it asks the host for when it is imported, if the interpreter can run that.
    pub tries: &'static [&'static str],
    /// Files of settings that it looks for then.
    pub reads: &'static [&'static str],
    /// Programs, likewise.
    pub seeks: &'static [&'static str],
}

const fn plain(module: &'static str) -> Package {
    Package { module, tries: &[], reads: &[], seeks: &[] }
}

const MATPLOTLIB_FILES: &[&str] = &[
    "matplotlibrc",
    "~/.cache/matplotlib/matplotlibrc",
    "~/.cache/matplotlib/stylelib",
    "/skill-data/data/fonts",
    "~/.fonts",
    "~/.local/share/fonts",
];

/// Each comes before those that it needs, which its set then holds too.
pub(super) const PACKAGES: &[Package] = &[
    Package { reads: MATPLOTLIB_FILES, ..plain("seaborn") },
    Package { reads: MATPLOTLIB_FILES, ..plain("matplotlib") },
    plain("pandas"),
    plain("numpy"),
    plain("pptx"),
    plain("docx"),
    Package { tries: &["PIL"], ..plain("openpyxl") },
    Package { tries: &["lxml"], ..plain("bs4") },
    Package { tries: &["PIL", "cryptography"], seeks: &["jbig2dec"], ..plain("pypdf") },
    plain("lxml"),
    plain("PIL"),
    plain("jinja2"),
    plain("markdown"),
    plain("requests"),
    plain("xlsxwriter"),
    plain("yaml"),
];

/// How the variables start that those packages read when they are imported.
const SETTINGS: &str =
    "MPL|MATPLOTLIB|XDG_|NPY_|NUMPY_|OPENBLAS_MAIN|OPENPYXL_|PANDAS_|PILLOW_|PYPARSING|PYTHONDOCS|PYTHONWARNINGS";

pub(super) fn is_setting(variable: &str) -> bool {
    SETTINGS.split('|').any(|start| variable.starts_with(start))
}

/// Whether a program with this source may set one of those, or install or replace a module, before it imports.
pub(in crate::languages::python) fn is_disturbed_by(source: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let signs = format!(r#"["'](?:{SETTINGS})|["']pip3?["']|["']TZ["']\]|tzset|matplotlibrc|sys\.modules\["#);
        Regex::new(&signs).expect("the pattern is valid")
    });
    SIGNS.is_match(source)
}
