"""The formula errors found in open implementations, each made on purpose and on its own.

Each function takes a picture and its true segmentation, and gives the metrics that it gets wrong.
"""

from dataclasses import replace

import numpy as np

from isoquality.conformance.authoring import reference as ref

RAYS = np.exp(2j * np.pi * np.arange(256) / 256)


def saturating(power, constant=1_800_000):
    return {"sharpness": 100 * power**2 / (power**2 + constant**2)}


def contrasts(levels):
    return {
        "iris_sclera_contrast": ref.sclera_contrast(levels),
        "iris_pupil_contrast": ref.pupil_contrast(levels),
    }


def sampled(grey, truth, seen=None, median=np.median, **regions):
    usual = ref.Medians(*ref.regions(truth.iris, truth.pupil, grey.shape))._replace(**regions)
    seen = ref.visible(truth.mask) if seen is None else seen
    samples = [grey[region & seen] for region in usual]
    return contrasts(ref.Medians(*(float(median(s)) if s.size else None for s in samples)))


def ring(truth, scale=1):
    shape = truth.mask.shape
    return ref.inside(truth.iris, shape, scale) & ~ref.inside(truth.pupil, shape)


def share(visible, region):
    return {"usable_iris_area": 100 * (visible & region).sum() / max(region.sum(), 1)}


def with_edge(truth, edge):
    return {"pupil_boundary_circularity": ref.circularity(replace(truth, pupil_edge=edge))}


def rows_summed_before_squaring(grey, truth):
    responses = ref.responses(grey)
    return saturating(float((responses.sum(axis=1) ** 2).sum()) / responses.size)


def power_divided_by_the_area(grey, truth):
    return saturating(float((ref.responses(grey) ** 2).sum()) / grey.size)


def constant_ten_times_too_small(grey, truth):
    return saturating(float(np.mean(ref.responses(grey) ** 2)), 180_000)


def padded_with_zeros(grey, truth):
    return {"sharpness": ref.sharpness(np.pad(grey, 4))}


def sharpness_rounded_down_and_capped(grey, truth):
    return {"sharpness": min(int(ref.sharpness(grey)), 99)}


def bright_levels_lost_after_gaps(grey, truth):
    shares = np.bincount(grey.ravel()) / grey.size
    kept = shares[: np.count_nonzero(shares)]
    return {"grey_scale_utilisation": -sum(p * np.log2(p) for p in kept if p)}


def iris_sampled_in_the_sclera(grey, truth):
    return sampled(grey, truth, inner_iris=ref.regions(truth.iris, truth.pupil, grey.shape)[3])


def right_and_bottom_never_fail(grey, truth):
    (height, width), iris = grey.shape, truth.iris
    return {
        "margin_adequacy": ref.margin(iris, (height + 2 * iris.radius, width + 2 * iris.radius))
    }


def lids_not_excluded(grey, truth):
    return sampled(grey, truth, seen=truth.mask < 4)


def pupil_disc_about_the_iris_centre(grey, truth):
    misplaced = replace(truth.iris, radius=truth.pupil.radius)
    return sampled(grey, truth, pupil=ref.inside(misplaced, grey.shape, 0.8))


def pupil_ring_about_the_iris_centre(grey, truth):
    misplaced = replace(truth.iris, radius=truth.pupil.radius)
    return sampled(grey, truth, inner_iris=ref.regions(truth.iris, misplaced, grey.shape)[1])


def rays_in_place_of_pixels(grey, truth):
    points = (
        np.outer(np.arange(0.8 * truth.pupil.radius), RAYS) + truth.pupil.x + 1j * truth.pupil.y
    )
    at = [
        np.clip(np.rint(p), 0, n - 1).astype(int)
        for p, n in zip((points.imag, points.real), grey.shape, strict=True)
    ]
    seen = grey[*at][ref.visible(truth.mask)[*at]]
    return contrasts(
        ref.medians(grey, truth)._replace(pupil=np.median(seen) if seen.size else None)
    )


def odd_and_even_medians_swapped(grey, truth):
    def median(sample):
        ordered, middle = np.sort(sample), sample.size // 2
        return ordered[middle - 1 : middle + 1].mean() if sample.size % 2 else ordered[middle]

    return sampled(grey, truth, median=median)


def fixed_sectors_in_place_of_the_mask(grey, truth):
    y, x = np.indices(grey.shape)
    below = np.arctan2(y - truth.iris.y, abs(x - truth.iris.x))
    return sampled(grey, truth, seen=(below >= 0) & (below <= np.pi / 3))


def sclera_formula(grey, truth, zero_rule, absolute):
    pupil, _, iris, sclera = levels = ref.medians(grey, truth)
    if ref.sclera_contrast(levels) is None or (zero_rule and pupil >= min(iris, sclera)):
        return {}
    return {
        "iris_sclera_contrast": 100 * absolute(sclera - iris) / (sclera + iris - 2 * pupil or 1)
    }


def no_zero_rule(grey, truth):
    return sclera_formula(grey, truth, False, abs)


def no_absolute_value(grey, truth):
    return sclera_formula(grey, truth, True, float)


def occlusion_by_half_rows(grey, truth):
    region, visible = ring(truth), ref.visible(truth.mask)
    for half in (slice(0, max(int(truth.iris.x), 0)), slice(max(int(truth.iris.x), 0), None)):
        seen = (visible & region)[:, half].sum(axis=1) * 2 > region[:, half].sum(axis=1)
        visible[:, half] = seen[:, None]
    return share(visible, region)


def outer_rim_skipped(grey, truth):
    return share(ref.visible(truth.mask), ring(truth, 0.95))


def outside_the_frame_skipped(grey, truth):
    return share(ref.visible(truth.mask), ring(truth))


def area_truncated(grey, truth):
    return {"usable_iris_area": int(ref.usable_area(truth))}


def mask_not_clipped_to_the_ring(grey, truth):
    return {"usable_iris_area": 100 * (truth.mask == 2).sum() / ring(truth).sum()}


def whole_pixel_radii(grey, truth):
    return with_edge(truth, np.floor(truth.pupil_edge))


def failed_rays_closed_up(grey, truth):
    seen = truth.pupil_edge[~np.isnan(truth.pupil_edge)]
    return with_edge(truth, seen) if seen.size else {}


def edge_test_across_the_pupil(grey, truth):
    """The inner pixel comes from the opposite ray, so no edge is found beyond that ray's."""
    return with_edge(truth, np.minimum(truth.pupil_edge, np.roll(truth.pupil_edge, 128)))


def radius_search_limited(grey, truth):
    return {"iris_radius": np.clip(truth.iris.radius, 76, 215)}


def diameter_for_radius(grey, truth):
    return {"iris_radius": 2 * truth.iris.radius}


def pupil_search_stops_early(grey, truth):
    return {"pupil_iris_ratio": min(100 * truth.pupil.radius / truth.iris.radius, 60)}


def circles_invented_for_no_eye(grey, truth):
    return {} if truth else {"usable_iris_area": 100, "iris_radius": 76}


BOTH, FORMULAS = ("formulas", "end-to-end"), ("formulas",)
# The mistake, the metric that must fail, and the levels at which it must.
WHOLE_PICTURE = [
    (rows_summed_before_squaring, "sharpness", BOTH),
    (power_divided_by_the_area, "sharpness", BOTH),
    (constant_ten_times_too_small, "sharpness", BOTH),
    (padded_with_zeros, "sharpness", BOTH),
    (sharpness_rounded_down_and_capped, "sharpness", BOTH),
    (bright_levels_lost_after_gaps, "grey_scale_utilisation", BOTH),
    (circles_invented_for_no_eye, "usable_iris_area", BOTH),
]
WITH_AN_IRIS = [
    (iris_sampled_in_the_sclera, "iris_pupil_contrast", BOTH),
    (right_and_bottom_never_fail, "margin_adequacy", BOTH),
    (lids_not_excluded, "iris_sclera_contrast", BOTH),
    (pupil_disc_about_the_iris_centre, "iris_pupil_contrast", BOTH),
    (pupil_ring_about_the_iris_centre, "iris_pupil_contrast", FORMULAS),
    (rays_in_place_of_pixels, "iris_pupil_contrast", FORMULAS),
    (odd_and_even_medians_swapped, "iris_pupil_contrast", FORMULAS),
    (fixed_sectors_in_place_of_the_mask, "iris_sclera_contrast", BOTH),
    (no_zero_rule, "iris_sclera_contrast", FORMULAS),
    (no_absolute_value, "iris_sclera_contrast", BOTH),
    (occlusion_by_half_rows, "usable_iris_area", BOTH),
    (outer_rim_skipped, "usable_iris_area", BOTH),
    (outside_the_frame_skipped, "usable_iris_area", BOTH),
    (area_truncated, "usable_iris_area", FORMULAS),
    (mask_not_clipped_to_the_ring, "usable_iris_area", BOTH),
    (whole_pixel_radii, "pupil_boundary_circularity", FORMULAS),
    (failed_rays_closed_up, "pupil_boundary_circularity", FORMULAS),
    (edge_test_across_the_pupil, "pupil_boundary_circularity", BOTH),
    (radius_search_limited, "iris_radius", BOTH),
    (diameter_for_radius, "iris_radius", BOTH),
    (pupil_search_stops_early, "pupil_iris_ratio", BOTH),
]
