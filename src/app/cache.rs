//! Holds what is slow to make and was on screen lately, and says what to make next.

/// One job for each core of a small machine. The rest wait for a frame that still wants them.
const JOBS: usize = 2;

pub struct Cache<K, V> {
    /// The most recently wanted last. `None` while it is being made.
    entries: Vec<(K, Option<V>)>,
    /// How many entries are kept beyond those on screen.
    spare: usize,
}

impl<K: PartialEq + Clone, V> Cache<K, V> {
    pub fn new(spare: usize) -> Self {
        Self { entries: Vec::new(), spare }
    }

    /// The finished entries, the most recently wanted first.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries.iter().rev().filter_map(|(key, value)| Some((key, value.as_ref()?)))
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// Takes all that a frame wanted, and returns those that should be made now.
    pub fn want(&mut self, wanted: &[K]) -> Vec<K> {
        let mut under_way = self.entries.iter().filter(|(_, value)| value.is_none()).count();
        let mut started = Vec::new();
        for key in wanted {
            if let Some(at) = self.entries.iter().position(|(own, _)| own == key) {
                self.entries[at..].rotate_left(1);
            } else if under_way < JOBS {
                under_way += 1;
                self.entries.push((key.clone(), None));
                started.push(key.clone());
            }
        }
        self.entries.drain(..self.entries.len().saturating_sub(wanted.len() + self.spare));
        started
    }

    pub fn fill(&mut self, key: &K, value: V) {
        if let Some((_, slot)) = self.entries.iter_mut().find(|(own, _)| own == key) {
            *slot = Some(value);
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_still_wanted_is_made_and_little_else_is_kept() {
        let mut cache = Cache::new(1);
        assert_eq!(cache.want(&[1, 2, 3]), [1, 2]);
        cache.fill(&1, "one");
        cache.fill(&2, "two");
        assert_eq!(cache.want(&[4]), [4]);
        assert_eq!((cache.get(&1), cache.get(&2)), (None, Some(&"two")));
    }
}
