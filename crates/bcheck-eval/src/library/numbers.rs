use super::{Call, Outcome};
use bcheck_solve::Value;
use dashu_base::{Abs, BitTest, Gcd, SquareRoot, UnsignedAbs};
use dashu_int::IBig;

pub(super) fn integers(call: &Call) -> Outcome<Option<Value>> {
    let integer = |position| call.integer(position);
    let double = |position| call.integer(position).map(|value| value.to_f64().value());
    let rounded = |value: f64| IBig::try_from(value.round()).map_err(|_| call.undefined("it has no finite value"));
    let scaled = |function: fn(f64) -> f64, unit: f64, value: f64| rounded(function(value / unit) * unit);
    Ok(Some(Value::Int(match call.name {
        "ABS" => integer(0)?.clone().abs(),
        "SIGN" => integer(0)?.signum(),
        "GCD" => greatest_divisor(integer(0)?, integer(1)?),
        "LCM" if integer(0)?.is_zero() || integer(1)?.is_zero() => IBig::ZERO,
        "LCM" => (integer(0)? * integer(1)?).abs() / greatest_divisor(integer(0)?, integer(1)?),
        "FACTORIAL" if call.count(0)? > 100_000 => return Err(call.too_large()),
        "FACTORIAL" => (1..=call.count(0)?).map(IBig::from).product(),
        "SQRT" if *integer(0)? < IBig::ZERO => return Err(call.undefined("its argument is negative")),
        "SQRT" => integer(0)?.unsigned_abs().sqrt().into(),
        "FDIV" | "CDIV" if integer(1)?.is_zero() => return Err(call.undefined("the divisor is 0")),
        "FDIV" => floor_division(integer(0)?, integer(1)?),
        "CDIV" => -floor_division(&(-integer(0)?.clone()), integer(1)?),
        "MSB" if *integer(0)? <= IBig::ZERO => return Err(call.undefined("its argument is not positive")),
        "MSB" => (integer(0)?.bit_len() - 1).into(),
        "SIN" => scaled(f64::sin, 100.0, double(0)?)?,
        "COS" => scaled(f64::cos, 100.0, double(0)?)?,
        "TAN" => scaled(f64::tan, 100.0, double(0)?)?,
        "SINx" => scaled(f64::sin, double(0)?, double(1)?)?,
        "COSx" => scaled(f64::cos, double(0)?, double(1)?)?,
        "TANx" => scaled(f64::tan, double(0)?, double(1)?)?,
        "LOGx" => rounded((double(2)? / double(0)?).log(double(1)? / double(0)?) * double(0)?)?,
        "BAND" => integer(0)? & integer(1)?,
        "BOR" => integer(0)? | integer(1)?,
        "BXOR" => integer(0)? ^ integer(1)?,
        "BNOT" => !integer(0)?.clone(),
        "BLSHIFT" => integer(0)? << call.count(1)?,
        "BRSHIFT" => integer(0)? >> call.count(1)?,
        _ => return Ok(None),
    })))
}

fn greatest_divisor(left: &IBig, right: &IBig) -> IBig {
    if left.is_zero() && right.is_zero() { IBig::ZERO } else { left.gcd(right).into() }
}

fn floor_division(dividend: &IBig, divisor: &IBig) -> IBig {
    let quotient = dividend / divisor;
    let is_rounded_up = !(dividend % divisor).is_zero() && dividend.sign() != divisor.sign();
    if is_rounded_up { quotient - IBig::ONE } else { quotient }
}

pub(super) fn reals(call: &Call) -> Outcome<Option<Value>> {
    let real = |position| match call.value(position)? {
        Value::Real(key) => Ok(Value::real_of_key(*key)),
        _ => Err(call.mistyped()),
    };
    let value = match call.name {
        "RPI" => std::f64::consts::PI,
        "REULER" => std::f64::consts::E,
        "RADD" => real(0)? + real(1)?,
        "RSUB" => real(0)? - real(1)?,
        "RMUL" => real(0)? * real(1)?,
        "RDIV" => real(0)? / real(1)?,
        "RPOW" => real(0)?.powf(real(1)?),
        "RLOG" => real(1)?.log(real(0)?),
        "RMIN" => real(0)?.min(real(1)?),
        "RMAX" => real(0)?.max(real(1)?),
        "RABS" => f64::abs(real(0)?),
        "RSQRT" => f64::sqrt(real(0)?),
        "REXP" => real(0)?.exp(),
        "RLOGe" => real(0)?.ln(),
        "RSIN" => real(0)?.sin(),
        "RCOS" => real(0)?.cos(),
        "RTAN" => real(0)?.tan(),
        "RASIN" => real(0)?.asin(),
        "RACOS" => real(0)?.acos(),
        "RATAN" => real(0)?.atan(),
        _ => return Ok(None),
    };
    if value.is_finite() { Ok(Some(Value::real(value))) } else { Err(call.undefined("it has no finite value")) }
}
