//! The site's own templates and components. Like its configuration, they tell how to read a page, and are not shown.

use scopewell_page::paths;

use super::Document;

const SCRIPT_EXTENSIONS: [&str; 5] = ["tsx", "ts", "jsx", "js", "mjs"];

impl Document<'_> {
    /// The template of one of Hugo's shortcodes, which is the site's own or else a theme's.
    pub(crate) fn shortcode_template(&self, name: &str) -> Option<String> {
        let (tree, site) = (self.files.tree, self.site_folder());
        let layouts = self.context.cache.layout_folders.get_or_init(|| {
            let themes = tree.folders_in(&format!("{site}themes/"));
            let themes = themes.into_iter().map(|theme| format!("{site}themes/{theme}/layouts"));
            [format!("{site}layouts")].into_iter().chain(themes).collect()
        });
        for folder in layouts {
            for kind in ["_shortcodes", "shortcodes"] {
                let files = ["html", "md"].map(|extension| format!("{folder}/{kind}/{name}.{extension}"));
                if let Some(file) = files.iter().find(|file| tree.look_for(file)) {
                    return tree.text(file).ok();
                }
            }
        }
        None
    }

    /// The path and the text of the script that an `import` means, if it is no package's.
    pub(crate) fn script(&self, module: &str) -> Option<(String, String)> {
        if !["./", "../", "/", "@site/", "@/", "~/"].iter().any(|start| module.starts_with(start)) {
            return None;
        }
        let completed = [".", "/index."]
            .into_iter()
            .flat_map(|joint| SCRIPT_EXTENSIONS.map(|extension| format!("{module}{joint}{extension}")));
        let mut files = [module.to_owned()].into_iter().chain(completed).flat_map(|name| self.places(&name));
        let file = files.find(|file| SCRIPT_EXTENSIONS.contains(&&*paths::extension(file)))?;
        let text = self.files.tree.text(&file).ok()?;
        Some((file, text))
    }
}
