;; The loops over every weight. All but the last take `count` blocks of `size` bytes of float32 from the address `at` on, and
;; have one entry for each block in their other arrays. A size is a multiple of 32. `npm run generate` compiles this file.
(module
  (memory (export "memory") 1)

  ;; The least and the greatest of each block's weights and zero. A NaN does not count.
  (func (export "ranges") (param $at i32) (param $count i32) (param $size i32) (param $lows i32) (param $highs i32)
    (local $end i32) (local $low v128) (local $high v128)
    (loop $blocks
      (local.set $end (i32.add (local.get $at) (local.get $size)))
      (local.set $low (local.tee $high (v128.const f32x4 0 0 0 0)))
      (loop $vectors
        (local.set $low (f32x4.pmin (local.get $low) (v128.load (local.get $at))))
        (local.set $high (f32x4.pmax (local.get $high) (v128.load (local.get $at))))
        (br_if $vectors (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
      ;; Folds the upper half of the lanes onto the lower, and then the second lane onto the first.
      (local.set $low (f32x4.pmin (local.get $low) (i64x2.splat (i64x2.extract_lane 1 (local.get $low)))))
      (local.set $high (f32x4.pmax (local.get $high) (i64x2.splat (i64x2.extract_lane 1 (local.get $high)))))
      (v128.store32_lane 0 (local.get $lows) (f32x4.pmin (local.get $low) (i64x2.shr_u (local.get $low) (i32.const 32))))
      (v128.store32_lane 0 (local.get $highs) (f32x4.pmax (local.get $high) (i64x2.shr_u (local.get $high) (i32.const 32))))
      (local.set $lows (i32.add (local.get $lows) (i32.const 4)))
      (local.set $highs (i32.add (local.get $highs) (i32.const 4)))
      (br_if $blocks (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  ;; Tries the four `shares` of each block's scale, one in each lane, with the codes around the middle of its range.
  ;; `sums` are those of the ends of the ranges. A weight's squared error counts as much as its column's entry in the row
  ;; from `importance` to `importanceEnd`. A share that beats the block's entry in `errors` goes to `chosen`.
  (func (export "clip")
    (param $at i32) (param $count i32) (param $size i32) (param $scales i32) (param $sums i32) (param $shares i32)
    (param $lowest f32) (param $highest f32) (param $lowestZero f32) (param $highestZero f32)
    (param $importance i32) (param $importanceEnd i32) (param $errors i32) (param $chosen i32)
    (local $end i32) (local $column i32) (local $entry i32) (local $error i32) (local $least i32) (local $isBetter i32)
    (local $inverse v128) (local $zero v128) (local $fewest v128) (local $most v128) (local $gap v128) (local $sum v128)
    (local.set $column (local.get $importance))
    (loop $blocks
      (local.set $end (i32.add (local.get $at) (local.get $size)))
      (local.set $inverse
        (f32x4.div
          (v128.const f32x4 1 1 1 1)
          (f32x4.mul (v128.load (local.get $shares)) (v128.load32_splat (i32.add (local.get $scales) (local.get $entry))))))
      (local.set $zero
        (f32x4.sub
          (f32x4.splat (f32.add (local.get $lowest) (local.get $highest)))
          (f32x4.mul (v128.load32_splat (i32.add (local.get $sums) (local.get $entry))) (local.get $inverse))))
      (local.set $zero (f32x4.nearest (f32x4.mul (local.get $zero) (v128.const f32x4 0.5 0.5 0.5 0.5))))
      (local.set $zero
        (f32x4.pmin (f32x4.splat (local.get $highestZero)) (f32x4.pmax (f32x4.splat (local.get $lowestZero)) (local.get $zero))))
      (local.set $fewest (f32x4.sub (f32x4.splat (local.get $lowest)) (local.get $zero)))
      (local.set $most (f32x4.sub (f32x4.splat (local.get $highest)) (local.get $zero)))
      (local.set $sum (v128.const f32x4 0 0 0 0))
      (loop $weights
        (local.set $gap (f32x4.mul (v128.load32_splat (local.get $at)) (local.get $inverse)))
        (local.set $gap
          (f32x4.sub
            (local.get $gap)
            (f32x4.pmin (local.get $most) (f32x4.pmax (local.get $fewest) (f32x4.nearest (local.get $gap))))))
        (local.set $sum
          (f32x4.add
            (local.get $sum)
            (f32x4.mul (f32x4.mul (local.get $gap) (local.get $gap)) (v128.load32_splat (local.get $column)))))
        (local.set $column (i32.add (local.get $column) (i32.const 4)))
        (br_if $weights (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end))))
      (if (i32.eq (local.get $column) (local.get $importanceEnd)) (then (local.set $column (local.get $importance))))

      ;; The sums are in steps of each lane's own scale. They are ordered as their bits are, so with the lane's number in
      ;; the last two bits, the least names its lane.
      (local.set $sum (f32x4.mul (local.get $sum) (f32x4.mul (v128.load (local.get $shares)) (v128.load (local.get $shares)))))
      (local.set $sum (v128.bitselect (v128.const i32x4 0 1 2 3) (local.get $sum) (v128.const i32x4 3 3 3 3)))
      (local.set $sum (i32x4.min_u (local.get $sum) (i64x2.splat (i64x2.extract_lane 1 (local.get $sum)))))
      (local.set $least (i32x4.extract_lane 0 (i32x4.min_u (local.get $sum) (i64x2.shr_u (local.get $sum) (i32.const 32)))))
      (local.set $error (i32.add (local.get $errors) (local.get $entry)))
      (local.set $isBetter (i32.lt_u (local.get $least) (i32.load (local.get $error))))
      (i32.store (local.get $error) (select (local.get $least) (i32.load (local.get $error)) (local.get $isBetter)))
      (i32.store (i32.add (local.get $chosen) (local.get $entry))
        (select
          (i32.load (i32.add (local.get $shares) (i32.shl (i32.and (local.get $least) (i32.const 3)) (i32.const 2))))
          (i32.load (i32.add (local.get $chosen) (local.get $entry)))
          (local.get $isBetter)))
      (local.set $entry (i32.add (local.get $entry) (i32.const 4)))
      (br_if $blocks (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  ;; Multiplies each block by the row at `factors`, in place.
  (func (export "scale") (param $at i32) (param $count i32) (param $size i32) (param $factors i32)
    (local $end i32) (local $column i32)
    (loop $blocks
      (local.set $end (i32.add (local.get $at) (local.get $size)))
      (local.set $column (local.get $factors))
      (loop $vectors
        (v128.store (local.get $at) (f32x4.mul (v128.load (local.get $at)) (v128.load (local.get $column))))
        (local.set $column (i32.add (local.get $column) (i32.const 16)))
        (br_if $vectors (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
      (br_if $blocks (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  ;; Each weight's nearest code, as int16. Ties go to the even step, as in `QuantizeLinear`.
  (func (export "codes")
    (param $at i32) (param $count i32) (param $size i32) (param $scales i32) (param $zeroPoints i32)
    (param $lowest i32) (param $highest i32) (param $codes i32)
    (local $end i32) (local $scale v128) (local $zero v128) (local $steps v128)
    (loop $blocks
      (local.set $end (i32.add (local.get $at) (local.get $size)))
      (local.set $scale (v128.load32_splat (local.get $scales)))
      (local.set $zero (v128.load16_splat (local.get $zeroPoints)))
      (loop $vectors
        (local.set $steps
          (i16x8.narrow_i32x4_s
            (i32x4.trunc_sat_f32x4_s (f32x4.nearest (f32x4.div (v128.load (local.get $at)) (local.get $scale))))
            (i32x4.trunc_sat_f32x4_s (f32x4.nearest (f32x4.div (v128.load offset=16 (local.get $at)) (local.get $scale))))))
        (v128.store (local.get $codes)
          (i16x8.min_s
            (i16x8.splat (local.get $highest))
            (i16x8.max_s (i16x8.splat (local.get $lowest)) (i16x8.add_sat_s (local.get $steps) (local.get $zero)))))
        (local.set $codes (i32.add (local.get $codes) (i32.const 16)))
        (br_if $vectors (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 32))) (local.get $end))))
      (local.set $scales (i32.add (local.get $scales) (i32.const 4)))
      (local.set $zeroPoints (i32.add (local.get $zeroPoints) (i32.const 2)))
      (br_if $blocks (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  ;; Packs the low halves of the bytes before `end` two to a byte, in place, with the first of a pair in the low half.
  (func (export "nibbles") (param $end i32)
    (local $at i32) (local $pairs v128)
    (loop $vectors
      (local.set $pairs (v128.load (local.get $at)))
      (local.set $pairs (v128.bitselect (local.get $pairs) (i16x8.shr_u (local.get $pairs) (i32.const 4)) (i16x8.splat (i32.const 15))))
      (v128.store64_lane 0 (i32.shr_u (local.get $at) (i32.const 1))
        (i8x16.shuffle 0 2 4 6 8 10 12 14 0 0 0 0 0 0 0 0 (local.get $pairs) (local.get $pairs)))
      (br_if $vectors (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))))
