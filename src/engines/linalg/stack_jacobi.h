/* Cyclic Jacobi on several matrices at once, one per lane: two-sided for eigenvalues (Rutishauser,
 * 1966), and one-sided for singular values (Hestenes, 1958). A rotation is skipped if
 * |a_pq| <= tolerance sqrt|a_pp a_qq|, which keeps small values relatively accurate (Demmel and
 * Veselic, 1992). Lanes that skip it turn by exactly 0, so no matrix affects another.
 *
 * This is a template for both devices. Cell i of a lane lies at i * lanes + lane. It needs:
 *
 *   cell                        a vector of all lanes on the CPU; a thread's own lane on the GPU
 *   crew                        with the `layout`, the `cells` and the round's `pairs`
 *   CELL(i), OWN(i)             cell i; and the double of the crew's current lane in it
 *   EACH(i, count)              a loop that the threads of a lane share
 *   EACH_ROW, EACH_COLUMN       the same for two nested loops
 *   any(crew, holds), together(crew)   barriers; the first tells whether it holds in any lane
 *   splat, size_of, root_of, multiply_add, choose, STEP */
#ifndef NF_ENGINES_LINALG_STACK_JACOBI_H
#define NF_ENGINES_LINALG_STACK_JACOBI_H

/* Below these, with the largest entry near 1, a rotation's angle could not be computed. */
#define NEGLIGIBLE_SQUARES 1e-270
#define NEGLIGIBLE_ENTRY 1e-290

STEP int triangle_at(const crew *team, int i, int j) {
    const int below = (i * (i + 1) >> 1) + j, above = (j * (j + 1) >> 1) + i;
    return team->layout.triangle + (below > above ? below : above);
}

/* ---- One lane at a time: reading a matrix ---- */

/* Of the matrix taken as tall. */
STEP double entry_of(const nf_stack *stack, bool wide, int64_t index, int row, int column) {
    const int64_t *strides = stack->A.strides;
    return nf_element((const char *)stack->A.data + index * strides[0] + row * strides[1 + wide] +
                          column * strides[2 - wide],
                      (nf_dtype)stack->A.dtype);
}

/* Infinity if one is not finite. */
STEP double largest_entry(const crew *team, const nf_stack *stack, int64_t index) {
    const nf_stack_layout *layout = &team->layout;
    EACH(column, layout->count) {
        double most = 0;
        for (int row = 0; row < stack->A.shape[1 + layout->wide]; row++) {
            const double size = fabs(entry_of(stack, layout->wide, index, row, column));
            most = size <= most ? most : size < INFINITY ? size : INFINITY;
        }
        OWN(layout->ranked + column) = most;
    }
    together(team);
    double most = 0;
    for (int at = layout->ranked; at < layout->ranked + layout->count; at++)
        most = OWN(at) > most ? OWN(at) : most;
    return most;
}

STEP void read_triangle(const crew *team, const nf_stack *stack, int64_t index, double unit,
                        double magnitude) {
    const int n = team->layout.count;
    const nf_symmetry allowed = nf_symmetry_for((nf_dtype)stack->A.dtype, magnitude);
    EACH_ROW(i, team->layout.order) EACH_COLUMN(j, i + 1) {
        const double lower = i < n ? unit * entry_of(stack, false, index, i, j) : 0;
        const double upper = i < n ? unit * entry_of(stack, false, index, j, i) : 0;
        OWN(triangle_at(team, i, j)) = (lower + upper) / 2;
        if (lower == upper) continue;
        const double roots = sqrt(fabs(unit * entry_of(stack, false, index, i, i))) *
                             sqrt(fabs(unit * entry_of(stack, false, index, j, j)));
        if (!nf_halves_agree(allowed, lower - upper, lower, roots)) stack->refused[index] = true;
    }
}

/* Returns the power of two by which it multiplied the entries. */
STEP double read_matrix(const crew *team, const nf_stack *stack, int64_t index) {
    const nf_stack_layout *layout = &team->layout;
    const double largest = largest_entry(team, stack, index), unit = nf_near_inverse(largest);
    if (largest > 1e300) stack->refused[index] = true;
    EACH_ROW(p, layout->order) EACH_COLUMN(at, layout->width) {
        OWN(p * layout->pitch + at) = at >= layout->length ? at - layout->length == p
                                      : p < layout->count
                                          ? unit * entry_of(stack, layout->wide, index, at, p)
                                          : 0;
    }
    if (stack->symmetric) read_triangle(team, stack, index, unit, largest * unit);
    return unit;
}

/* ---- All lanes at once: rotating ---- */

/* As three shears, which take one operation less than the sine and cosine. `h` is minus the tangent
 * of half the angle. */
STEP void rotate_cells(cell *p, cell *q, cell h, cell s) {
    const cell x = multiply_add(h, *q, *p), y = multiply_add(s, x, *q);
    *p = multiply_add(h, y, x);
    *q = y;
}

/* Stores the pair's shears, and returns the tangent. */
STEP cell set_turn(const crew *team, int pair, cell pp, cell qq, cell pq, lane_mask is_needed) {
    const cell one = splat(1), cotangent = (qq - pp) / choose(is_needed, pq + pq, one);
    const cell size = one / (size_of(cotangent) + root_of(multiply_add(cotangent, cotangent, one)));
    const cell t = choose(is_needed, choose(cotangent < 0, -size, size), splat(0));
    const cell secant = root_of(multiply_add(t, t, one));
    CELL(team->layout.turns + 2 * pair) = -t / (one + secant);
    CELL(team->layout.turns + 2 * pair + 1) = t / secant;
    return t;
}

/* These two return where the pair needs a rotation. The first also applies it to its own block. */
STEP lane_mask turn_symmetric(const crew *team, int pair) {
    const int p = team->pairs[pair].low, q = team->pairs[pair].high;
    cell *pp = &CELL(triangle_at(team, p, p)), *qq = &CELL(triangle_at(team, q, q));
    cell *pq = &CELL(triangle_at(team, p, q));
    const lane_mask is_needed =
        size_of(*pq) >
        NF_ROUNDOFF * root_of(size_of(*pp)) * root_of(size_of(*qq)) + NEGLIGIBLE_ENTRY;
    const cell moved = set_turn(team, pair, *pp, *qq, *pq, is_needed) * *pq;
    *pp -= moved;
    *qq += moved;
    *pq = choose(is_needed, splat(0), *pq);
    return is_needed;
}

STEP lane_mask turn_rows(const crew *team, int pair, double tolerance) {
    const int p = team->pairs[pair].low * team->layout.pitch;
    const int q = team->pairs[pair].high * team->layout.pitch;
    cell pp = splat(0), qq = pp, pq = pp;
    for (int at = 0; at < team->layout.length; at++) {
        const cell x = CELL(p + at), y = CELL(q + at);
        pp = multiply_add(x, x, pp);
        qq = multiply_add(y, y, qq);
        pq = multiply_add(x, y, pq);
    }
    const lane_mask is_needed = (size_of(pq) > tolerance * root_of(pp) * root_of(qq)) &
                                (pp > NEGLIGIBLE_SQUARES) & (qq > NEGLIGIBLE_SQUARES);
    set_turn(team, pair, pp, qq, pq, is_needed);
    return is_needed;
}

/* The 2 x 2 block between two pairs takes the rotations of both. */
STEP void rotate_triangle(const crew *team) {
    const int turns = team->layout.turns;
    EACH_ROW(i, team->layout.order / 2) {
        const nf_block_pair one = team->pairs[i];
        const cell h = CELL(turns + 2 * i), s = CELL(turns + 2 * i + 1);
        EACH_COLUMN(j, i) {
            const nf_block_pair other = team->pairs[j];
            const int at[] = {
                triangle_at(team, one.low, other.low), triangle_at(team, one.low, other.high),
                triangle_at(team, one.high, other.low), triangle_at(team, one.high, other.high)};
            cell a = CELL(at[0]), b = CELL(at[1]), d = CELL(at[2]), e = CELL(at[3]);
            const cell other_h = CELL(turns + 2 * j), other_s = CELL(turns + 2 * j + 1);
            rotate_cells(&a, &d, h, s);
            rotate_cells(&b, &e, h, s);
            rotate_cells(&a, &b, other_h, other_s);
            rotate_cells(&d, &e, other_h, other_s);
            CELL(at[0]) = a, CELL(at[1]) = b, CELL(at[2]) = d, CELL(at[3]) = e;
        }
    }
}

STEP void rotate_pairs(const crew *team) {
    const nf_stack_layout *layout = &team->layout;
    EACH_ROW(pair, layout->order / 2) {
        const int p = team->pairs[pair].low * layout->pitch;
        const int q = team->pairs[pair].high * layout->pitch;
        const cell h = CELL(layout->turns + 2 * pair), s = CELL(layout->turns + 2 * pair + 1);
        EACH_COLUMN(at, layout->width) rotate_cells(&CELL(p + at), &CELL(q + at), h, s);
    }
}

/* Returns the lanes that have not converged. */
STEP lane_mask sweep_all(const crew *team, const nf_stack *stack) {
    const int order = team->layout.order;
    const double tolerance = fmax(8.0, sqrt((double)team->layout.length)) * NF_ROUNDOFF;
    const lane_mask none = splat(0) > 0;
    lane_mask in_sweep = none;
    for (int sweep = 0; sweep < stack->max_sweeps && (sweep == 0 || any(team, in_sweep)); sweep++) {
        in_sweep = none;
        for (int round = 0; round < order - 1; round++) {
            lane_mask in_round = none;
            together(team);
            EACH(pair, order / 2) {
                team->pairs[pair] = nf_pair_of(order, round, pair);
                in_round |= stack->symmetric ? turn_symmetric(team, pair)
                                             : turn_rows(team, pair, tolerance);
            }
            in_sweep |= in_round;
            if (!any(team, in_round)) continue;
            if (stack->symmetric) rotate_triangle(team);
            rotate_pairs(team);
        }
    }
    together(team);
    return in_sweep;
}

/* ---- One lane at a time: writing the results. The values take the place of the turns. ---- */

STEP double normalize_row(const crew *team, int p) {
    const int first = p * team->layout.pitch, end = first + team->layout.length;
    double squares = 0;
    for (int at = first; at < end; at++) squares += OWN(at) * OWN(at);
    const double norm = squares > NEGLIGIBLE_SQUARES ? sqrt(squares) : 0;
    const double inverse = norm > 0 ? 1 / norm : 0;
    for (int at = first; at < end; at++) OWN(at) *= inverse;
    return norm;
}

/* A row of zeros takes the axis of which the others hold least, and what they leave of it. */
STEP void complete_row(const crew *team, int p) {
    const int pitch = team->layout.pitch, length = team->layout.length;
    int axis = 0;
    double least = INFINITY;
    for (int at = 0; at < length; at++) {
        double held = 0;
        for (int q = 0; q < team->layout.count; q++)
            held += OWN(q * pitch + at) * OWN(q * pitch + at);
        axis = held < least ? at : axis;
        least = held < least ? held : least;
    }
    OWN(p * pitch + axis) = 1;
    for (int step = 0; step < 2 * team->layout.count; step++) {
        const int q = step % team->layout.count;
        double overlap = 0;
        for (int at = 0; q != p && at < length; at++)
            overlap += OWN(p * pitch + at) * OWN(q * pitch + at);
        for (int at = 0; at < length; at++) OWN(p * pitch + at) -= overlap * OWN(q * pitch + at);
    }
    normalize_row(team, p);
}

STEP void rank_values(const crew *team, const nf_stack *stack) {
    const int count = team->layout.count, values = team->layout.turns;
    EACH(p, count) {
        const double value =
            stack->symmetric ? OWN(triangle_at(team, p, p)) : -normalize_row(team, p);
        OWN(values + p) = value == value ? value : 0; /* NaN, if it is refused, has no rank */
    }
    together(team);
    EACH(p, count) {
        int rank = 0;
        for (int q = 0; q < count; q++)
            rank += q < p ? OWN(values + q) <= OWN(values + p) : OWN(values + q) < OWN(values + p);
        OWN(team->layout.ranked + rank) = p;
    }
    EACH(once, !stack->symmetric) {
        for (int p = 0; p < count; p++)
            if (OWN(values + p) == 0) complete_row(team, p);
    }
    together(team);
}

/* The `length` cells from `first` of each row, as the rows or the columns of a matrix. */
STEP void write_vectors(const crew *team, nf_dtype dtype, int64_t index, int first, int length,
                        bool as_columns, void *to) {
    const int count = team->layout.count, across = as_columns ? count : length;
    EACH_ROW(row, to ? count + length - across : 0) EACH_COLUMN(column, across) {
        const int p = (int)OWN(team->layout.ranked + (as_columns ? column : row));
        nf_set_real(to, dtype, index * count * length + row * across + column,
                    OWN(p * team->layout.pitch + first + (as_columns ? row : column)) + 0.0);
    }
}

STEP void write_results(const crew *team, const nf_stack *stack, int64_t index, double unit) {
    const nf_stack_layout *layout = &team->layout;
    const nf_dtype dtype = nf_working_type(stack->A.dtype);
    rank_values(team, stack);
    EACH(rank, layout->count) {
        const double ranked = OWN(layout->turns + (int)OWN(layout->ranked + rank)) / unit;
        nf_set_real(stack->values, dtype, index * layout->count + rank,
                    stack->symmetric ? ranked + 0.0 : fabs(ranked));
        if (dtype == NF_FLOAT32 && fabs(ranked) > FLT_MAX) stack->refused[index] = true;
    }
    const bool turned = stack->symmetric || layout->wide;
    write_vectors(team, dtype, index, layout->length, layout->count, turned,
                  turned ? stack->U : stack->Vt);
    write_vectors(team, dtype, index, 0, layout->length, !turned, turned ? stack->Vt : stack->U);
}

#endif
