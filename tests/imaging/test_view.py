from dataclasses import astuple

import cv2
import numpy as np
import pytest

from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.view import View

BOX = Box(20, 40, 220, 160)
VIEW = View.of_box(BOX, 100, 30)  # halved across, quartered down
RAMPS = np.dstack(np.meshgrid(np.arange(256), np.arange(256))).astype(np.uint8)


def test_the_view_of_a_box_agrees_with_resizing_it():
    resized = cv2.resize(RAMPS[BOX.slices], (100, 30))
    assert np.abs(VIEW.resample(RAMPS).astype(int) - resized).max() <= 1


def test_circles_and_points_map_both_ways():
    in_view, in_image = Circle(10, 5, 3), Circle(40.5, 61.5, 3 * 8**0.5)
    assert astuple(VIEW.to_image(in_view)) == pytest.approx(astuple(in_image))
    assert astuple(VIEW.to_view(in_image)) == pytest.approx(astuple(in_view))
    assert VIEW.points_to_image(np.array([10 + 5j])) == pytest.approx([40.5 + 61.5j])
    assert VIEW.points_to_view(np.array([40.5 + 61.5j])) == pytest.approx([10 + 5j])


def test_the_inverse_puts_pixels_back_where_they_came_from():
    restored = VIEW.inverse(VIEW.box).resample(VIEW.resample(RAMPS))
    assert np.abs(restored.astype(int) - RAMPS[VIEW.box.slices]).max() <= 1


def test_a_resized_view_is_the_view_of_the_same_box():
    box = Box(10, 20, 110, 83)
    resized, direct = View.of_box(box, 50, 40).resized(17, 9), View.of_box(box, 17, 9)
    points = np.array([0, 16 + 8j])
    assert resized.points_to_image(points) == pytest.approx(direct.points_to_image(points))
