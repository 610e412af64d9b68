//! The AWS provider's `default_tags`. When one changes, its old value also turns up in `tags`.

use super::keys;
use super::reading::Reading;
use super::sides::ALL_TAGS;
use super::stamps::time_in;
use crate::format::resource::Origin;
use permadiff_engine::diff::Difference;
use serde_json::Value;

const TAGS: &str = "tags";

impl Reading<'_> {
    /// Whether `difference` is about tags that the resource does not write, and the provider adds.
    pub(super) fn is_about_default_tags(&self, difference: &Difference) -> bool {
        let keys = keys::of_path(&difference.at);
        let names = match (&keys[..], &difference.after) {
            ([attribute, ..], _) if attribute != TAGS && attribute != ALL_TAGS => return false,
            ([_, name], _) => vec![name],
            ([_], Some(Value::Object(tags))) => tags.keys().collect(),
            _ => return false,
        };
        let planned = self.resource.change.after.value().unwrap_or_default();
        let is_default = |name: &&String| {
            self.sides.asked[TAGS].get(name).is_none()
                && (planned[ALL_TAGS].get(name).is_some() || self.call_behind_tag(name).is_some())
        };
        !names.is_empty() && names.iter().all(is_default)
    }

    /// Where a difference comes from that the provider plans by itself.
    pub(super) fn origin_in_provider(&self, difference: &Difference) -> Origin {
        let tags = self.before[ALL_TAGS].as_object().into_iter().flat_map(|it| it.keys());
        let keys = keys::of_path(&difference.at);
        let mut own = tags.filter(|name| keys.get(1).is_none_or(|key| key == *name));
        let call = own.find_map(|name| self.call_behind_tag(name));
        let clock = || self.clock(difference).filter(Origin::must_recur);
        call.filter(|_| keys[0] == ALL_TAGS).or_else(clock).unwrap_or(Origin::Provider)
    }

    /// The call in `default_tags` that has made the value which the state has for the tag `name`.
    fn call_behind_tag(&self, name: &str) -> Option<Origin> {
        let (origin, held) =
            (self.in_default_tags.as_ref()?, self.before[ALL_TAGS][name].as_str()?);
        let is_uuid = held.len() == 36 && held.split('-').count() == 5;
        (time_in(held).is_some() || is_uuid).then(|| origin.clone())
    }
}
