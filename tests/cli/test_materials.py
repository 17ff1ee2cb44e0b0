import pytest

from texsim_cli.materials import find_materials


def found(*ids):
    members = find_materials({id: len(id) for id in ids})
    return [members[id][:2] if id in members else None for id in ids]


@pytest.mark.parametrize(
    ("pattern", "material", "names"),
    [
        ("Wood049_2K_{}", "Wood049", "Color NormalGL Roughness Displacement AmbientOcclusion"),
        ("Wood049_2K-JPG/Wood049_2K-JPG_{}", "Wood049", "Color NormalDX Roughness Displacement"),
        ("wood/rough_metal_02_{}_4k", "wood/rough_metal_02", "diff nor_gl rough disp ao"),
        ("planks_4k/textures/planks_{}_4k", "planks", "diffuse nor_dx rough disp"),
        ("Tiles01_{}_3K_METALNESS", "Tiles01", "COL_VAR1 NRM16 ROUGHNESS DISP16 AO"),
        ("red brick/{}", "red brick", "albedo normal roughness height"),
        ("red brick/2K/{}", "red brick", "albedo normal roughness height"),
        ("Oak-{}", "Oak", "Base_Color Normal_OpenGL Roughness Height Mixed_AO"),
        ("T_Brick_{}", "T_Brick", "D N R H AO"),
        ("T_vlzn_2K_{}", "T_vlzn", "BC N"),
        ("Brick{}", "Brick", "BaseColor NormalMap Roughness Height AO"),
        ("Crate_{}.1001", "Crate_1001", "BaseColor Normal Roughness"),
        ("{0}s/oak_{0}", "oak", "albedo normal"),
        ("rock_4K_{}_LOD0", "rock", "Albedo NormalBump"),
        ("pjBkT_4K_{}", "pjBkT", "Albedo Normal Roughness Bump Cavity"),
    ],
)
def test_the_names_of_common_libraries_are_understood(pattern, material, names):
    ids = [pattern.format(name) for name in names.split()]
    maps = ["colour", "normal", "roughness", "displacement", "occlusion"][: len(ids)]
    assert found(*ids) == [(material, name) for name in maps]


@pytest.mark.parametrize(
    "ids",
    [
        ("tile_rough", "tile_gloss", "tile"),
        ("paper_rough", "paper_normal"),
        ("sheet_metal", "other_normal"),
        ("oak_color_1", "oak_color_2"),
        ("a/oak_color", "b/oak_normal"),
        ("tile_D", "tile_N"),
        ("color_01", "metal_02", "rough_03"),
        ("watercolor", "waternormal"),
    ],
)
def test_ordinary_names_make_no_material(ids):
    assert not any(found(*ids))


def test_a_material_may_be_named_like_a_map():
    members = found("Metal03_2K_Color", "Metal03_2K_Metalness")
    assert members == [("Metal03", "colour"), ("Metal03", "metalness")]


def test_a_bare_name_is_the_colour_map_unless_there_is_one():
    for name in ("brick", "RustyMetal", "Metal_001"):
        assert found(name, f"{name}_normal")[0] == (name, "colour")
    assert found("brick", "brick_normal", "brick_col")[0] == ("brick", "preview")


def test_one_colour_map_stands_for_every_resolution():
    members = found("oak_1K/oak_1K_Color", "oak_16K/oak_16K_Color", "oak_1K/oak_1K_Roughness")
    assert members == [("oak", "colour-variant"), ("oak", "colour"), ("oak", "roughness")]


def test_numbers_on_every_map_tell_materials_apart():
    members = found("oak_albedo_01", "oak_normal_01", "oak_albedo_02", "oak_normal_02")
    assert members == [(f"oak_0{n}", kind) for n in (1, 2) for kind in ("colour", "normal")]
    members = found("silk_col_1_4k", "silk_col_02_4k", "silk_anisotropy_rotation_4k")
    assert members == [("silk", "colour-variant"), ("silk", "colour"), ("silk", "other")]
