//! The decision about one page, in words for an admin. It decides nothing.

use crate::{Audience, Grant, Limit, PageUri, Tool};

impl Grant {
    /// The one deployment that it is bound to, if any.
    pub fn deployment(&self) -> Option<&str> {
        self.limits.deployment.as_deref()
    }

    /// Each condition that bears on the page at `uri`, and whether it is met. `audience` is the page's, if there is one.
    pub fn reasons(&self, uri: &PageUri, audience: Option<&Audience>) -> Vec<(bool, String)> {
        let (limits, project) = (&self.limits, &uri.project);
        let mut reasons = vec![match (audience, &limits.deployment) {
            (Some(audience), _) => (true, format!("The page's audience is: {audience}.")),
            (None, Some(id)) => (false, format!("The key reads only the deployment {id}, which has no such page now.")),
            (None, None) => (false, "No live page has this URI.".to_owned()),
        }];
        reasons.extend(limited("projects", &limits.projects, project));
        reasons.extend(limited("versions", &limits.versions, &uri.version));
        reasons.extend(limited("languages", &limits.languages, &uri.language));
        reasons.extend(limited("tools", &limits.tools, &Tool::GetPage));
        if let Some(Audience::Members(sets)) = audience {
            let is_member = self.member_of.allows(project);
            reasons.push((
                is_member,
                format!("The reader is {}a member of {project}.", if is_member { "" } else { "not " }),
            ));
            reasons.extend(sets.iter().map(|set| match set.intersection(&limits.groups).next() {
                Some(group) => (true, format!("The reader has the group {group}.")),
                None => (false, format!("The reader has none of the groups: {}.", listed(set))),
            }));
        }
        reasons
    }
}

fn limited<T: Ord + Clone + ToString>(kind: &str, limit: &Limit<T>, wanted: &T) -> Option<(bool, String)> {
    (*limit != Limit::All)
        .then(|| (limit.allows(wanted), format!("The key is limited to the {kind}: {}.", listed(limit.named()))))
}

fn listed<'a, T: ToString + 'a>(names: impl IntoIterator<Item = &'a T>) -> String {
    names.into_iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}
