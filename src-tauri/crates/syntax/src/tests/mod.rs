mod definitions;
mod gaming;
mod inline_tests;
mod properties;
mod same_code;
