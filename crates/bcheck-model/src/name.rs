use crate::{Span, Type};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A declared or bound name. Two names are equal only if they come from one declaration, whatever their text.
///
/// Identities are handed out across threads, so names have no order, and no output may follow that of a hash map.
#[derive(Clone)]
pub struct Name(Arc<Declaration>);

struct Declaration {
    identity: u64,
    text: Arc<str>,
    ty: Type,
    role: Role,
    span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A constant or a scalar parameter of a machine.
    Constant,
    Variable,
    Parameter,
    Output,
    /// Declared by VAR.
    Local,
    /// Declared by a binder, ANY or LET, or free in a formula to solve.
    Bound,
}

impl Name {
    pub fn new(text: impl Into<Arc<str>>, ty: Type, role: Role, span: Span) -> Name {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let identity = NEXT.fetch_add(1, Ordering::Relaxed);
        Name(Arc::new(Declaration { identity, text: text.into(), ty, role, span }))
    }

    /// Another bound name with the same text, type and place.
    pub fn fresh(&self) -> Name {
        Name::new(self.0.text.clone(), self.ty().clone(), Role::Bound, self.span())
    }

    /// The name as users write it, with the prefix of a renamed machine.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    pub fn role(&self) -> Role {
        self.0.role
    }

    pub fn span(&self) -> Span {
        self.0.span
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        self.0.identity == other.0.identity
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.identity.hash(hasher);
    }
}

impl std::fmt::Debug for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.text())
    }
}
