use crate::Stop;
use crate::context::Context;
use crate::word::Word;
use std::sync::Arc;
use yoke::Yoke;

pub type Eval = Result<Word, Stop>;

/// What a continuation answers if it wants further solutions.
pub const GO_ON: Word = 0;
/// What a continuation answers if it has seen enough.
pub const DONE: Word = 1;

/// A compiled term or continuation. A predicate gives 0 or 1.
#[derive(Clone)]
pub enum Code {
    Const(Word),
    /// The word at this address.
    Slot(usize),
    /// A plain reference beside its owner: a call through `Arc<dyn Fn>` must first work out where the closure lies.
    Run(Yoke<&'static Closure, Arc<Box<Closure>>>),
}

type Closure = dyn Fn(&mut Context) -> Eval + Send + Sync;

impl Code {
    pub fn new(run: impl Fn(&mut Context) -> Eval + Send + Sync + 'static) -> Code {
        Code::Run(Yoke::attach_to_cart(Arc::new(Box::new(run) as Box<Closure>), |closure| &**closure))
    }

    /// The value of this width that lies at an address.
    pub fn at(address: usize, width: usize) -> Code {
        if width == 1 { Code::Slot(address) } else { Code::Const(address as Word) }
    }

    pub fn fail(stop: Stop) -> Code {
        Code::new(move |_| Err(stop.clone()))
    }

    #[inline(always)]
    pub fn eval(&self, cx: &mut Context) -> Eval {
        match self {
            Code::Run(run) => run.get()(cx),
            Code::Slot(address) => Ok(cx.words[*address]),
            Code::Const(word) => Ok(*word),
        }
    }

    #[inline(always)]
    pub fn holds(&self, cx: &mut Context) -> Result<bool, Stop> {
        Ok(self.eval(cx)? != 0)
    }

    /// The value of code that [`Code::is_stored`].
    #[inline(always)]
    pub fn look_up(&self, cx: &Context) -> Word {
        match self {
            Code::Slot(address) => cx.words[*address],
            Code::Const(word) => *word,
            Code::Run(_) => panic!("this code must be run"),
        }
    }

    /// Whether evaluating this is a mere look-up, which cannot fail.
    pub fn is_stored(&self) -> bool {
        !matches!(self, Code::Run(_))
    }

    pub fn is_same_look_up(&self, other: &Code) -> bool {
        match (self, other) {
            (Code::Const(a), Code::Const(b)) => a == b,
            (Code::Slot(a), Code::Slot(b)) => a == b,
            _ => false,
        }
    }

    pub fn then(self, change: impl Fn(&mut Context, Word) -> Eval + Send + Sync + 'static) -> Code {
        Code::new(move |cx| {
            let value = self.eval(cx)?;
            change(cx, value)
        })
    }

    pub fn with(self, other: Code, combine: impl Fn(&mut Context, Word, Word) -> Eval + Send + Sync + 'static) -> Code {
        Code::new(move |cx| {
            let (first, second) = (self.eval(cx)?, other.eval(cx)?);
            combine(cx, first, second)
        })
    }

    /// As [`Code::with`], with no dispatch on the commonest operands. It makes several copies of `combine`, so it is
    /// for those that take a few instructions.
    pub fn fused(
        self,
        other: Code,
        combine: impl Fn(&mut Context, Word, Word) -> Eval + Send + Sync + 'static,
    ) -> Code {
        match (self, other) {
            (Code::Slot(a), Code::Const(b)) => Code::new(move |cx| combine(cx, cx.words[a], b)),
            (Code::Const(a), Code::Slot(b)) => Code::new(move |cx| combine(cx, a, cx.words[b])),
            (Code::Slot(a), Code::Slot(b)) => Code::new(move |cx| combine(cx, cx.words[a], cx.words[b])),
            (first, second) => first.with(second, combine),
        }
    }

    pub fn negated(self) -> Code {
        match self {
            Code::Const(word) => Code::Const(word ^ 1),
            other => other.then(|_, word| Ok(word ^ 1)),
        }
    }
}
