package rowfile

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/pretty"
)

const (
	secondsADay = 24 * 60 * 60
	julianEpoch = 2440588 // the Julian day of 1970-01-01
	localTime   = "2006-01-02T15:04:05.999999999"
	maxScale    = 1000 // of a decimal; a damaged file may claim billions
)

// appendScalar appends a Parquet value as JSON. Dates and times become ISO 8601
// text, and bytes that are no text become base64.
func appendScalar(dst []byte, value parquet.Value, typ parquet.Type) []byte {
	switch logical := logicalType(typ).(type) {
	case *format.NullType:
		return append(dst, "null"...)
	case *format.DateType:
		return appendString(dst, time.Unix(integer(value)*secondsADay, 0).UTC().Format(time.DateOnly))
	case *format.TimeType:
		return appendString(dst, instant(integer(value), logical.Unit).Format("15:04:05.999999999"))
	case *format.TimestampType:
		text := instant(integer(value), logical.Unit).Format(localTime)
		if logical.IsAdjustedToUTC {
			text += "Z"
		}
		return appendString(dst, text)
	case *format.DecimalType:
		return append(dst, decimal(value, min(max(int(logical.Scale), 0), maxScale))...)
	case *format.UUIDType:
		if id, err := uuid.FromBytes(value.ByteArray()); err == nil {
			return appendString(dst, id.String())
		}
	case *format.JsonType:
		if json.Valid(value.ByteArray()) {
			return append(dst, pretty.Ugly(value.ByteArray())...)
		}
	case *format.Float16Type:
		return appendFloat(dst, half(binary.LittleEndian.Uint16(value.ByteArray())), 32)
	case *format.IntType:
		if !logical.IsSigned && value.Kind() == parquet.Int32 {
			return strconv.AppendUint(dst, uint64(value.Uint32()), 10)
		} else if !logical.IsSigned {
			return strconv.AppendUint(dst, value.Uint64(), 10)
		}
	}

	switch value.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, value.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(value), 10)
	case parquet.Float:
		return appendFloat(dst, float64(value.Float()), 32)
	case parquet.Double:
		return appendFloat(dst, value.Double(), 64)
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, then the day
		parts := value.Int96()
		at := time.Unix((int64(parts[2])-julianEpoch)*secondsADay, int64(parts[1])<<32|int64(parts[0]))
		return appendString(dst, at.UTC().Format(localTime))
	default:
		if data := value.ByteArray(); !utf8.Valid(data) {
			return appendString(dst, base64.StdEncoding.EncodeToString(data))
		}
		return appendString(dst, string(value.ByteArray()))
	}
}

func integer(value parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func instant(count int64, unit format.TimeUnit) time.Time {
	tick := int64(unit.Value.Duration())
	perSecond := int64(time.Second) / tick
	return time.Unix(count/perSecond, count%perSecond*tick).UTC()
}

func decimal(value parquet.Value, scale int) string {
	unscaled := new(big.Int)
	if kind := value.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		unscaled.SetInt64(integer(value))
	} else if data := value.ByteArray(); unscaled.SetBytes(data).Bit(max(len(data)*8-1, 0)) == 1 { // two's complement
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(len(data)*8)))
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale)
}

// half decodes an IEEE 754 float of 16 bits.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// appendFloat keeps a whole float a float. JSON has no word for NaN, which
// pandas writes for a missing value, or for infinity.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "null"...)
	case math.IsInf(f, 0):
		return appendString(dst, strconv.FormatFloat(f, 'g', -1, bits))
	case size >= 1e16 || (size < 1e-4 && size > 0):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}
