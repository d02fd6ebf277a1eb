//! The console's screens, by their paths under `/console`.

use futures_util::future::BoxFuture;

use crate::access::forms::Form;
use crate::render::Shown;
use crate::screen::ScreenRequest;
use crate::{access, audit, projects, questions, reader, sources, upstreams, view_as};

pub(crate) type Screen = for<'a, 'b> fn(&'a mut ScreenRequest<'b>) -> BoxFuture<'a, Shown>;

pub(crate) const SCREENS: &[(&str, Screen)] = &[
    ("", |request| Box::pin(async { Ok(request.browser.redirect(request.frame.home())) })),
    ("/projects", |request| Box::pin(projects::all(request))),
    ("/project", |request| Box::pin(projects::one(request))),
    ("/project/change", |request| Box::pin(projects::change(request))),
    ("/questions", |request| Box::pin(questions::screen(request))),
    ("/access", |request| Box::pin(access::keys::list(request))),
    ("/access/new-key", |request| Box::pin(access::forms::blank(request, Form::Key))),
    ("/access/users", |request| Box::pin(access::users::list(request))),
    ("/access/users/new", |request| Box::pin(access::forms::blank(request, Form::NewUser))),
    ("/access/users/edit", |request| Box::pin(access::forms::blank(request, Form::User))),
    ("/access/invitations", |request| Box::pin(access::keys::list_invitations(request))),
    ("/access/invitations/new", |request| Box::pin(access::forms::blank(request, Form::Invitation))),
    ("/access/clients", |request| Box::pin(access::clients::list(request))),
    ("/access/lockdown", |request| Box::pin(access::lockdown::screen(request))),
    ("/view-as", |request| Box::pin(view_as::screen(request))),
    ("/search", |request| Box::pin(reader::search::screen(request))),
    ("/audit", |request| Box::pin(audit::screen(request))),
    ("/audit/export", |request| Box::pin(audit::export(request))),
    ("/sources", |request| Box::pin(sources::screen(request))),
    ("/upstreams", |request| Box::pin(upstreams::screen(request))),
];
