//! PDFs that are written here an instruction at a time. The binary's tests have real programs' files.
#![cfg(test)]

mod arabic;
mod building;
mod damage;
mod hiding;
mod layout;

use scopewell_convert::{Converted, Job, take_page_marks};

use crate::building::Pdf;

fn convert(pdf: &Pdf) -> Result<Converted, String> {
    Job::Pdf(pdf.bytes()).perform()
}

/// Without its line ends and the marks of its pages.
fn html_of(pdf: &Pdf) -> String {
    take_page_marks(&convert(pdf).unwrap().html).0.replace(">\n", ">").replace("<li> ", "<li>")
}
