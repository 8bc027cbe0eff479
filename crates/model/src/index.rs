//! Indexes that cannot be mistaken for one another.

/// Defines a type for the indexes of one list, and of lists that run beside it.
#[macro_export]
macro_rules! typed_index {
    ($(#[$doc:meta])* $vis:vis struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(pub usize);

        impl $name {
            /// Each item with its index.
            #[allow(dead_code, reason = "not every list is gone through")]
            $vis fn enumerate<I: IntoIterator>(items: I) -> impl Iterator<Item = (Self, I::Item)> {
                (0..).map(Self).zip(items)
            }
        }

        $crate::typed_index!(@index $name, [T]);
        $crate::typed_index!(@index $name, Vec<T>);
    };
    (@index $name:ident, $list:ty) => {
        impl<T> std::ops::Index<$name> for $list {
            type Output = T;

            fn index(&self, index: $name) -> &T {
                &self[index.0]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $list {
            fn index_mut(&mut self, index: $name) -> &mut T {
                &mut self[index.0]
            }
        }
    };
}
