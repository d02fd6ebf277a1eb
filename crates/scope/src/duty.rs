//! What a role allows besides reading.

use crate::{Grant, KeyLimits, Language, Limit, Project, Role, Version};

#[derive(Clone, Copy, Debug)]
pub enum Duty<'a> {
    /// Publishing to some project. It is asked before an upload is read.
    Upload,
    Publish(&'a Project, &'a [(Version, Language)]),
    /// Choosing which of a project's deployments is live, and seeing the names of all its pages.
    Release(&'a Project),
    /// Whoever makes keys can have anything, so this is the whole tenant.
    Manage,
    Audit,
}

impl Grant {
    /// What both the credential and its user have.
    pub fn role(&self) -> Role {
        match (self.limits.role, self.user_role) {
            (own, users) if users.includes(own) => own,
            (own, users) if own.includes(users) => users,
            _ => Role::Reader,
        }
    }

    /// A token is a reader's, unless it was asked for in order to administer.
    #[must_use]
    pub fn in_users_role(mut self) -> Self {
        self.limits.role = self.user_role;
        self
    }

    /// Whether it has every version and language of the projects that it has.
    pub fn has_whole_projects(&self) -> bool {
        self.limits.versions == Limit::All && self.limits.languages == Limit::All && self.limits.deployment.is_none()
    }

    pub fn may(&self, duty: Duty<'_>) -> bool {
        let (role, KeyLimits { projects, versions, languages, tools, deployment, .. }) = (self.role(), &self.limits);
        let has_whole_projects = self.has_whole_projects();
        let is_unlimited = has_whole_projects && *projects == Limit::All && *tools == Limit::All;
        match duty {
            Duty::Upload => role.includes(Role::Author) && deployment.is_none(),
            Duty::Publish(project, editions) => {
                self.may(Duty::Upload)
                    && projects.allows(project)
                    && (role == Role::Admin || self.member_of.allows(project))
                    && editions.iter().all(|(version, language)| versions.allows(version) && languages.allows(language))
            }
            Duty::Release(project) => role == Role::Admin && has_whole_projects && projects.allows(project),
            Duty::Manage => role == Role::Admin && is_unlimited,
            Duty::Audit => role.includes(Role::Auditor) && is_unlimited,
        }
    }
}
