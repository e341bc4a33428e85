"""Huawei Ascend's formats."""
