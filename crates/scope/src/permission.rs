//! What a role allows besides reading.

use crate::{Grant, KeyLimits, Language, Limit, Project, Role, Version};

/// Something besides reading that a grant may or may not do.
#[derive(Clone, Copy, Debug)]
pub enum Permission<'a> {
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

    /// Whether it has every version and language of the projects that it has.
    pub fn has_whole_projects(&self) -> bool {
        self.limits.versions == Limit::All && self.limits.languages == Limit::All && self.limits.deployment.is_none()
    }

    /// Whether its role and its limits both allow it.
    pub fn may(&self, permission: Permission<'_>) -> bool {
        let role = self.role();
        let KeyLimits { projects, versions, languages, tools, deployment, .. } = &self.limits;
        let has_whole_projects = self.has_whole_projects();
        let is_unlimited = has_whole_projects && *projects == Limit::All && *tools == Limit::All;
        match permission {
            Permission::Upload => role.includes(Role::Author) && deployment.is_none(),
            Permission::Publish(project, editions) => {
                self.may(Permission::Upload)
                    && projects.allows(project)
                    && (role == Role::Admin || self.member_of.allows(project))
                    && editions.iter().all(|(version, language)| versions.allows(version) && languages.allows(language))
            }
            Permission::Release(project) => role == Role::Admin && has_whole_projects && projects.allows(project),
            Permission::Manage => role == Role::Admin && is_unlimited,
            Permission::Audit => role.includes(Role::Auditor) && is_unlimited,
        }
    }
}
