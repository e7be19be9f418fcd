//! Repositories: git2 reads objects, and the `git` program touches working trees.
